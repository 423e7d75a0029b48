import os
import socket
import sqlite3
import threading
import time
from contextlib import closing

import psycopg
import pytest
from sqlalchemy.exc import IntegrityError

from weighbridge.configuration import Configuration
from weighbridge.domain.operations import ASSESS
from weighbridge.errors import InputError
from weighbridge.storage import database as database_module
from weighbridge.storage.database import make_private
from weighbridge.storage.tables import feeds
from weighbridge.workers.broker import Waker, create_celery


def test_a_wake_up_returns_while_redis_is_still_hanging():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(30)
        Waker(create_celery(f"redis://127.0.0.1:{silent.getsockname()[1]}"))(ASSESS, 1)
        connection, _ = silent.accept()
        with connection:
            connection.settimeout(30)
            assert connection.recv(100)
            with pytest.raises(BlockingIOError):  # The sender is still there, awaiting a reply.
                _drain(connection)


def _drain(connection):
    connection.setblocking(False)
    while connection.recv(10_000):
        pass


def test_a_write_waits_for_sqlites_lock_and_gives_503_if_it_never_comes(
    admin, tmp_path, monkeypatch
):
    with closing(sqlite3.connect(tmp_path / "weighbridge.db", check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        with monkeypatch.context() as patch:
            patch.setattr(database_module, "LOCK_WAIT", 0.05)
            admin.record("E1", "true", expect=503)
        release = threading.Timer(0.2, other.rollback)
        release.start()
        assert admin.record("E1", "true")["version"] == 2
        release.join()


def test_sqlite_commits_are_durable(database):
    with database.write() as connection:
        pragmas = [
            connection.exec_driver_sql(f"PRAGMA {p}").scalar()
            for p in ("journal_mode", "synchronous")
        ]
    assert pragmas == ["wal", 2]


def test_an_existing_data_directory_is_closed_to_others_unless_it_is_shared(tmp_path):
    tmp_path.chmod(0o755)
    make_private(tmp_path)
    assert tmp_path.stat().st_mode & 0o777 == 0o700
    tmp_path.chmod(0o1777)
    with pytest.raises(InputError, match="shared by all users"):
        make_private(tmp_path)


@pytest.mark.parametrize("name", ["DATABASE_URL", "REDIS_URL", "API_PROCESSES"])
def test_a_bad_setting_is_named(name, monkeypatch, tmp_path):
    monkeypatch.setitem(os.environ, f"WEIGHBRIDGE_{name}", "nonsense")
    with pytest.raises(InputError, match=f"WEIGHBRIDGE_{name} must"):
        database_module.database_url(Configuration.from_environment(tmp_path))


@pytest.mark.parametrize("store", ["postgresql"])
def test_a_restart_or_a_failover_costs_at_most_a_503(admin, service, database_address):
    def administer(statement):
        with psycopg.connect(database_address, autocommit=True) as connection:
            connection.execute("SET default_transaction_read_only = off")
            connection.execute(statement.format(name=connection.info.dbname))
            connection.execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
                " WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )
        time.sleep(0.3)

    administer("ALTER DATABASE {name} SET default_transaction_read_only = on")
    admin.record("E1", "true", expect=503)
    administer(
        "ALTER DATABASE {name} RESET ALL; ALTER DATABASE {name} SET synchronous_commit = off"
    )
    assert admin.record("E1", "true")["version"] == admin.assessment()["version"]
    with service.database.write() as connection:
        assert connection.exec_driver_sql("SHOW synchronous_commit").scalar() == "on"


@pytest.mark.parametrize("store", ["sqlite", "postgresql"])
def test_a_write_that_fails_half_way_leaves_nothing(service):
    def write_twice():
        with service.database.write() as connection:
            for _ in range(2):
                connection.execute(feeds.insert(), {"agency": "north", "position": 1})

    with pytest.raises(IntegrityError):
        write_twice()
    assert service.rows()["feeds"] == 0
