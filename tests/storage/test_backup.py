import sqlite3
import subprocess
import threading
from contextlib import closing

import pytest
from sqlalchemy import select

from tests.service import Client, Service
from tests.support import WEIGHBRIDGE
from weighbridge.configuration import Configuration
from weighbridge.errors import InputError
from weighbridge.storage import backup, tables
from weighbridge.storage.backup import upgrade
from weighbridge.storage.database import Database, database_url


@pytest.fixture
def store(each_store):
    return each_store


@pytest.fixture(params=["sqlite", "postgresql"])
def empty(request, postgres, tmp_path):
    with postgres.new_database() as url:
        settings = Configuration(tmp_path / "new", url if request.param == "postgresql" else None)
        with closing(Database(database_url(settings))) as database:
            upgrade(database)
            yield database


def contents(database):
    with database.read() as connection:
        return {
            name: connection.execute(select(table).order_by(*table.primary_key)).all()
            for name, table in tables.metadata.tables.items()
        }


def test_a_backup_of_either_database_restores_whole_into_either(
    admin, service, empty, settings, tmp_path
):
    admin.subscribe("http://127.0.0.1:9/")
    admin.record("E1", {"true": 1e-300, "false": 0.1}, note="Ünïcode")
    admin.call("POST", "/v1/cases/c1/holds", {"reason": "Appeal"}, 201)
    shown = admin.get("/v1/cases/c1/assessment").data
    service.paused = True
    admin.open("unassessed")
    backup.write(service.database, tmp_path / "backup")
    assert (tmp_path / "backup").stat().st_mode & 0o077 == 0
    backup.restore(tmp_path / "backup", empty)
    assert contents(empty) == contents(service.database)

    again = Service(empty, settings)
    client = Client(again.app, admin.key)
    assert client.get("/v1/cases/c1/assessment").data == shown
    again.sweep_later()
    client.open("new")
    assert [client.assessment(name)["status"] for name in ("unassessed", "new")] == ["ok", "ok"]
    with pytest.raises(InputError, match="in use"):
        backup.restore(tmp_path / "backup", empty)


def test_a_backup_is_one_moment_though_events_keep_coming(admin, service, tmp_path, monkeypatch):
    def insert_after_another_event(table, insert=backup.insert):
        writer = threading.Thread(target=admin.record, args=("E1", "true"))
        writer.start()
        writer.join()
        return insert(table)

    monkeypatch.setattr(backup, "insert", insert_after_another_event)
    counts = backup.write(service.database, tmp_path / "backup")
    assert (counts["events"], len(admin.events()) > 5) == (1, True)


@pytest.mark.parametrize("store", ["sqlite"])
def test_the_commands_refuse_what_is_not_a_backup_and_report_a_changed_event(admin, tmp_path):
    def run(command, file, directory):
        arguments = [WEIGHBRIDGE, command, tmp_path / file, "--data-dir", tmp_path / directory]
        done = subprocess.run(arguments, capture_output=True, text=True)
        assert "Traceback" not in done.stderr
        return done.returncode, done.stdout + done.stderr

    admin.record("E1", "true", note="Seen")
    assert "is empty" in run("backup", "good", "mistyped")[1]
    assert run("backup", "good", ".")[0] == 0
    assert "exists" in run("backup", "good", ".")[1]
    whole = (tmp_path / "good").read_bytes()
    for content in (b"", whole[: len(whole) // 2]):
        (tmp_path / "bad").write_bytes(content)
        assert "not a whole Weighbridge backup" in run("restore", "bad", "a")[1]
    assert run("restore", "good", "a")[0] == 0

    with closing(sqlite3.connect(tmp_path / "good")) as tampered, tampered:
        tampered.execute("UPDATE events SET data = replace(data, 'Seen', 'Not seen')")
    status, said = run("restore", "good", "b")
    assert (status, "case c1, of north, do not fit" in said) == (1, True)
