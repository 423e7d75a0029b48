"""Opening a connection to PostgreSQL, or to a pooler in front of it."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_attempts, make_conninfo

Connection = psycopg.Connection[Any]
Options = Mapping[str, Any]
# A server that vanishes without closing its connections is noticed within about 15 s.
_NETWORK = {
    **{"connect_timeout": 5, "tcp_user_timeout": 15_000},
    **{"keepalives_idle": 5, "keepalives_interval": 2, "keepalives_count": 5},
}
_NOWHERE = f"{os.devnull}/nothing"
# libpq gives this failure no code. Were its words to change, connecting would fail, which is safe.
_NO_TLS = "server does not support SSL"
_PREPARED_AFTER = 5


def connect(options: Options) -> Connection:
    """The connection commits each statement, until it is sent BEGIN."""
    options = {**options, **_NETWORK, "autocommit": True, "prepare_threshold": None}
    tls = _tls_settings(options)
    if not tls["sslcert"] and _home_is_hidden() and not _may_rely_on_home(tls):
        options["sslcert"] = _NOWHERE  # libpq does without a missing file, but not a hidden one.
    if tls["sslmode"] == "prefer":
        connection = _encrypted_if_offered(options)
    else:
        connection = psycopg.connect(**options)
    if _is_direct(connection):
        connection.prepare_threshold = _PREPARED_AFTER
    return connection


def _tls_settings(options: Options) -> dict[str, str]:
    """As libpq settles them from the URL, the environment and any service file.

    It tells only once it has been asked to connect, so it is given a socket that cannot exist.
    """
    given = {name: value for name, value in options.items() if name.startswith(("ssl", "service"))}
    nowhere = make_conninfo(**given, host=_NOWHERE, hostaddr="", port="")
    probe = psycopg.pq.PGconn.connect_start(nowhere.encode())
    settled = {each.keyword.decode(): os.fsdecode(each.val or b"") for each in probe.info}
    probe.finish()
    return settled


def _home_is_hidden() -> bool:
    try:
        (Path.home() / ".postgresql/postgresql.crt").stat()
    except (OSError, RuntimeError) as error:
        return isinstance(error, PermissionError)
    return False


def _may_rely_on_home(tls: Mapping[str, str]) -> bool:
    """`require` checks the server against any authority there, and skips one that it cannot see."""
    return tls["sslmode"] == "require" and not tls["sslrootcert"]


def _encrypted_if_offered(options: Options) -> Connection:
    """libpq's `prefer` falls back on clear text after any failure of TLS, and says nothing."""
    failures = []
    for host in conninfo_attempts(options):
        try:
            return _reach(host)
        except psycopg.OperationalError as error:
            failures.append(str(error))
    raise psycopg.OperationalError("\n".join(failures))


def _reach(host: Options) -> Connection:
    try:
        return psycopg.connect(**{**host, "sslmode": "require"})
    except psycopg.OperationalError as error:
        if _NO_TLS not in str(error):
            raise
    return psycopg.connect(**host)


def _is_direct(connection: Connection) -> bool:
    """A pooler that shares sessions has no one process to name, so it greets with a made-up id."""
    answering = connection.execute("SELECT pg_backend_pid()").fetchone()
    return answering == (connection.info.backend_pid,)
