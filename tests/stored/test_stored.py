"""What each released version stored must open, whole. The folders here are never changed."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from services.cases.integrity import broken_cases
from services.disclosure.reading import read_bundle
from services.disclosure.verifying import FAILED, OK, verify
from services.settings import Settings
from services.storage.migrate import upgrade

from services.storage import backup
from services.storage.database import Database, database_url
from tests.service import Client, Service
from tests.stored.make import CASES

FOLDERS = sorted(path.parent for path in Path(__file__).parent.glob("*/answers.json"))
each_version = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)


def as_far_as(now, then):
    """A later version may add fields, and the read log grows; nothing may change or go."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: as_far_as(now[name], then[name]) for name in then if name in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_far_as, now, then))
    return now


def test_there_is_a_stored_version():
    assert FOLDERS


@each_version
@pytest.mark.parametrize("way", ["in place", "restored into PostgreSQL"])
def test_a_data_directory_opens_whole_and_carries_on(folder, way, tmp_path, request):
    stored = json.loads((folder / "answers.json").read_text())
    directory = shutil.copytree(folder / "data", tmp_path / "data")
    settings = Settings(
        directory, None if way == "in place" else request.getfixturevalue("postgres_url")
    )
    with closing(Database(database_url(settings))) as database:
        upgrade(database)
        if not database.is_sqlite:
            backup.restore(directory / "weighbridge.db", database)
        service = Service(database, settings)
        client = Client(service.app, stored)
        for path, then in stored["answers"].items():
            now = client.get(f"/v1{path}").json
            if path == "/reads":
                now["items"] = now["items"][-len(then["items"]) :]
            assert as_far_as(now, then) == then, path
        assert list(broken_cases(database)) == []
        client.get("/v1/cases/erased", 410)

        for case in CASES:
            before = client.assessment(case)
            client.send("case.updated", {"title": "Carried on"}, case=case)
            after = client.assessment(case)
            assert (after["version"], after["status"]) == (before["version"] + 1, before["status"])
            for node, posterior in (before["posteriors"] or {}).items():
                assert after["posteriors"][node] == pytest.approx(posterior, abs=1e-12)
        service.app.extensions["news"].close()


@each_version
def test_a_bundle_verifies(folder):
    head = json.loads((folder / "answers.json").read_text())["answers"]["/cases/network"]["head"]
    checks = verify(read_bundle((folder / "case.bundle.json").read_bytes()), head)
    outcomes = {check.name: check.outcome for check in checks}
    assert outcomes.pop("assessment") != FAILED  # Another engine may word its advice otherwise.
    assert outcomes == dict.fromkeys(("chain", "head", "pgmpy"), OK)
