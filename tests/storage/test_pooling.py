"""Behind PgBouncer in transaction mode, any transaction may get any of the server's sessions."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest

from tests.stack.servers import pgbouncer
from weighbridge.configuration import Configuration
from weighbridge.storage import backup
from weighbridge.storage.backup import upgrade
from weighbridge.storage.database import Database, database_url
from weighbridge.storage.events import broken_cases

# A deferred trigger runs as its transaction commits, so it sees the setting that decides.
WATCH_COMMITS = """
CREATE TABLE commits (source text, setting text);
CREATE FUNCTION watch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO commits VALUES (TG_TABLE_NAME, current_setting('synchronous_commit'));
    RETURN NULL;
END $$;
CREATE CONSTRAINT TRIGGER watch AFTER INSERT ON events INITIALLY DEFERRED
    FOR EACH ROW EXECUTE FUNCTION watch();
CREATE CONSTRAINT TRIGGER watch AFTER INSERT ON reads INITIALLY DEFERRED
    FOR EACH ROW EXECUTE FUNCTION watch();
"""
LEFT_IN_THE_SESSION = """
SELECT name FROM pg_settings WHERE source = 'session' AND name <> 'application_name'
UNION ALL SELECT statement FROM pg_prepared_statements
UNION ALL SELECT statement FROM pg_cursors WHERE is_holdable
UNION ALL SELECT locktype FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()
UNION ALL SELECT pg_listening_channels()
"""


def opened(url, directory):
    return closing(Database(database_url(Configuration(directory, url))))


def query(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


@pytest.fixture
def pool_size():
    """With one, every client shares a session, and holding two connections at once would hang."""
    return 1


@pytest.fixture
def default():
    return "on"


@pytest.fixture
def url(postgres, postgres_url, pool_size, default):
    [(name,)] = query(postgres_url, "SELECT current_database()")
    postgres.execute(f"ALTER DATABASE {name} SET synchronous_commit = {default}")
    if pool_size is None:
        yield postgres_url
        return
    with pgbouncer(postgres, postgres_url, pool_size=pool_size) as pooled:
        yield pooled


@pytest.fixture
def database(url, tmp_path):
    with opened(url, tmp_path) as database:
        upgrade(database)
        yield database


@pytest.mark.parametrize(
    ("pool_size", "default", "wanted"),
    [(1, "on", "on"), (1, "off", "on"), (1, "remote_apply", "remote_apply"), (None, "off", "on")],
)
def test_an_event_waits_for_the_disk_and_the_read_log_does_not(admin, url, wanted):
    query(url, WATCH_COMMITS)
    for title in "abcdefg":
        admin.update(title=title)
        admin.assessment()
    assert set(query(url, "SELECT * FROM commits")) == {("events", wanted), ("reads", "off")}


def test_an_event_waits_for_the_disk_whatever_another_client_has_set(admin, url):
    query(url, WATCH_COMMITS + "SET synchronous_commit = off")
    admin.record("E1", "true")
    assert query(url, "SELECT * FROM commits") == [("events", "on")]


def test_nothing_is_left_in_the_session(admin, database, url, tmp_path):
    admin.subscribe("http://127.0.0.1:9/")
    for number in range(7):
        admin.call("POST", "/v1/imports", f"case,report,test,result\nc1,R{number},E1,true", 200)
        admin.assessment()
    admin.get("/v1/cases/c1/bundle")
    backup.write(database, tmp_path / "backup")
    admin.call("POST", "/v1/cases/c1/erasure", {"reason": "Order 12"}, 200)
    assert query(url, LEFT_IN_THE_SESSION) == []


@pytest.mark.parametrize("pool_size", [2])
def test_many_clients_share_a_small_pool_and_a_backup_restores_through_one(
    admin, service, database, postgres, tmp_path
):
    def work(case):
        for number in range(8):
            admin.send("case.updated", {"title": case}, id=f"{case}-{number}", case=case)
            admin.get(f"/v1/cases/{case}/events")

    service.paused, cases = True, [f"c{number}" for number in range(2, 8)]
    for case in cases:
        admin.open(case)
    with ThreadPoolExecutor(len(cases)) as clients:
        list(clients.map(work, cases))
    service.work()
    assert [admin.assessment(case)["version"] for case in cases] == [9] * len(cases)

    counts = backup.write(database, tmp_path / "backup")
    with (
        postgres.new_database() as other,
        pgbouncer(postgres, other, pool_size=2) as pooled,
        opened(pooled, tmp_path) as restored,
    ):
        upgrade(restored)
        assert backup.restore(tmp_path / "backup", restored) == counts
        assert (counts["events"], list(broken_cases(restored))) == (55, [])


@pytest.mark.parametrize("pool_size", [None])
def test_a_direct_connection_prepares_its_statements(admin, database):
    for title in "abcdefg":
        admin.update(title=title)
    with database.write() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM pg_prepared_statements").scalar()
