"""The server offers TLS on loopback but accepts clear text, so a downgrade would succeed."""

import os
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg
import pytest
import trustme
from sqlalchemy.exc import OperationalError

from tests.stack.servers import free_port, postgres_server
from tests.support import eventually
from weighbridge.configuration import Configuration
from weighbridge.storage.database import Database, database_url

IS_ENCRYPTED = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
AUTHORITY = trustme.CA()


@pytest.fixture(scope="module")
def server():
    with postgres_server(certificate=AUTHORITY.issue_cert("127.0.0.1")) as server:
        yield server


@pytest.fixture
def files(monkeypatch):
    """A folder that any user may read, with `home`, `ours.pem` and `theirs.pem` in it."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        files = Path(name)
        (files / "home/.postgresql").mkdir(parents=True)
        AUTHORITY.cert_pem.write_to_path(files / "ours.pem")
        trustme.CA().cert_pem.write_to_path(files / "theirs.pem")
        for path in (files, *files.rglob("*")):
            path.chmod(0o755)
        monkeypatch.setenv("HOME", str(files / "home"))
        yield files


@contextmanager
def unprivileged(server):
    """Root may read any folder."""
    user = os.geteuid()
    os.seteuid(server.as_owner.get("user", user))
    try:
        yield
    finally:
        os.seteuid(user)


def address(server, options=""):
    return f"postgresql://weighbridge@127.0.0.1:{server.port}/postgres?{options}"


def is_encrypted(server, url):
    with (
        closing(Database(database_url(Configuration(Path(), url)))) as database,
        unprivileged(server),
        database.read() as reader,
        database.write() as writer,
    ):
        [answer] = {each.exec_driver_sql(IS_ENCRYPTED).scalar() for each in (reader, writer)}
    return answer


@pytest.mark.parametrize(
    "options", ["", "sslmode=prefer", "sslmode=verify-full&sslrootcert={}/ours.pem"]
)
def test_a_hidden_home_does_not_cost_the_encryption(server, files, options):
    (files / "home").chmod(0)
    with unprivileged(server), psycopg.connect(address(server)) as left_to_libpq:
        assert left_to_libpq.execute(IS_ENCRYPTED).fetchone() == (False,)
    assert is_encrypted(server, address(server, options.format(files)))


def test_an_authority_that_a_hidden_home_may_hold_is_not_passed_over(server, files):
    (files / "theirs.pem").rename(files / "home/.postgresql/root.crt")
    (files / "home").chmod(0)
    with pytest.raises(OperationalError, match="Permission denied"):
        is_encrypted(server, address(server, "sslmode=require"))


@pytest.mark.parametrize(
    ("name", "mode"), [("postgresql.crt", 0), ("root.crt", 0), ("root.crt", 0o644)]
)
def test_any_other_failure_of_tls_is_an_error(server, files, name, mode):
    (files / "theirs.pem").rename(files / "home/.postgresql" / name).chmod(mode)
    with pytest.raises(OperationalError, match="certificate"):
        is_encrypted(server, address(server))


@pytest.mark.parametrize("source", ["environment", "service file"])
def test_a_stricter_mode_from_outside_the_url_stands(server, files, source, monkeypatch):
    if source == "environment":
        monkeypatch.setenv("PGSSLMODE", "verify-full")
    services = files / "home/.pg_service.conf"
    services.write_text("[ledger]\nsslmode=verify-full\n")
    services.chmod(0o644)
    with pytest.raises(OperationalError, match="root certificate"):
        is_encrypted(server, address(server, "service=ledger" * (source == "service file")))


def test_the_next_host_is_tried_when_one_is_down(server, files):
    (files / "home").chmod(0)
    hosts = f"host=127.0.0.1:{free_port()}&host=127.0.0.1:{server.port}"
    assert is_encrypted(server, f"postgresql://weighbridge@/postgres?{hosts}")


def test_clear_text_is_used_if_it_is_asked_for_or_the_server_has_no_tls(server, files):
    def switch(state):
        server.execute(f"ALTER SYSTEM SET ssl = {state}")
        server.execute("SELECT pg_reload_conf()")
        eventually(lambda: is_encrypted(server, address(server)) == (state == "on"), 20)

    assert not is_encrypted(server, address(server, "sslmode=disable"))
    switch("off")
    try:
        with pytest.raises(OperationalError, match="SSL was required"):
            is_encrypted(server, address(server, "sslmode=require"))
    finally:
        switch("on")
