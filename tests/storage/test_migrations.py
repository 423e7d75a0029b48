"""What 0.1.0 did not record, the upgrade works out from what it did."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from alembic import command
from sqlalchemy import MetaData, select

from tests.service import Client, Service
from tests.support import ROOT
from weighbridge.configuration import Configuration
from weighbridge.storage import backup
from weighbridge.storage.database import Database, database_url
from weighbridge.storage.tables import subscriptions

STORED = ROOT / "tests/stored/0.1.0"
READ = """INSERT INTO reads (agency, case_name, principal, key_id, what, read_at, version)
VALUES ('demo', 'old', ?, '', 'assessment', '', ?)"""
BY_THE_PERIOD = """INSERT INTO tombstones
(id, agency, name, head, erased_at, erased_by, reason, version, cache_tags, due_at, attempts)
VALUES (2, 'demo', 'old', '', '2027-01-01T00:00:00.000000Z', 'demo',
'Closed and unchanged for the retention period of 30 days.', 3, '[]', 1, 0)"""


def load_as_it_was(file, database):
    config, then = backup._config(), MetaData()
    with closing(backup._open(file)) as old, old.read() as source, database.write() as target:
        config.attributes["connection"] = target
        command.upgrade(config, "0001")
        then.reflect(target, only=lambda name, _: name != "alembic_version")
        for table in then.sorted_tables:
            if rows := source.execute(select(table)).mappings().all():
                target.execute(table.insert(), rows)
                if (column := table.autoincrement_column) is not None:
                    target.exec_driver_sql(
                        f"SELECT setval(pg_get_serial_sequence('{table}', '{column.name}'), 1000)"
                    )


@pytest.fixture(params=["SQLite", "PostgreSQL", "restored"])
def service(request, tmp_path):
    file = shutil.copy(STORED / "data/weighbridge.db", tmp_path)
    with closing(sqlite3.connect(file)) as old, old:
        old.execute(BY_THE_PERIOD)
        old.executemany(READ, [("to-the-end", 3), ("for-a-while", 2)])
    url = None if request.param == "SQLite" else request.getfixturevalue("postgres_url")
    settings = Configuration(tmp_path, url)
    with closing(Database(database_url(settings))) as database:
        if request.param == "PostgreSQL":
            load_as_it_was(file, database)
        backup.upgrade(database)
        if request.param == "restored":
            backup.restore(file, database)
        service = Service(database, settings)
        yield service
        service.app.extensions["runtime"].announcements.close()


def test_old_tombstones_show_to_proven_readers_and_old_subscriptions_hear_of_new_ones(service):
    def erasures(client):
        return {each["case"]: each["complete"] for each in client.get("/v1/erasures").json["items"]}

    service.sweep_later()
    demo = Client(service.app, json.loads((STORED / "answers.json").read_text()))
    assert erasures(demo) == {"erased": True}  # It set the period, which proves nothing.
    assert erasures(service.client(agency="demo", principal="to-the-end")) == {"old": True}
    other = service.client(agency="demo", principal="for-a-while")
    assert erasures(other) == {}
    other.get("/v1/cases/old", 404)
    assert other.get("/v1/reads?case=old").json["items"] == []

    demo.call("POST", "/v1/cases/conflict/erasure", {"reason": "Order 13"}, 200)
    [hook] = demo.get("/v1/subscriptions").json["items"]
    newest = demo.get(f"/v1/subscriptions/{hook['id']}/deliveries").json["items"][0]
    assert (newest["type"], newest["status"]) == ("case.erased", "pending")


@pytest.mark.parametrize(
    ("reason", "admin"),
    [("Disabled by chief.2.", "chief.2"), ("Disabled by demo.", None), ("It answered 410.", None)],
)
def test_a_subscription_that_an_admin_disabled_is_told_from_others(tmp_path, reason, admin):
    file = shutil.copy(STORED / "data/weighbridge.db", tmp_path)
    with closing(sqlite3.connect(file)) as old, old:
        old.execute("UPDATE subscriptions SET disabled_reason = ?", [reason])
    with closing(Database(database_url(Configuration(tmp_path, None)))) as database:
        backup.upgrade(database)
        with database.read() as connection:
            assert connection.scalar(select(subscriptions.c.disabled_by)) == admin
