"""The example that `serve --demo` loads. Loading it again only adds a key."""

from contextlib import suppress
from importlib.resources import files
from typing import Any

from services.access import keys
from services.cases import ledger, records
from services.errors import NotFoundError
from services.intake import uploads
from services.runtime import Runtime
from services.settings import Settings
from services.storage.cache import Cache
from services.storage.database import Database
from workers.tasks import TASKS

AGENCY = CASE = "demo"
MODEL = "file-sharing"


def load(database: Database, cache: Cache, settings: Settings) -> str:
    """Return a new admin key for the demo agency."""
    key: str = keys.create(database, AGENCY, "admin", principal="demo")["key"]
    caller = keys.authenticate(database, key)
    assert caller is not None
    with suppress(NotFoundError), database.read() as connection:
        records.find_case(connection, caller, CASE)
        return key

    def work_at_once(task: str, *arguments: Any) -> None:
        TASKS[task](runtime, *arguments)

    runtime = Runtime(database, cache, work_at_once, settings)
    content = (files("services") / "examples" / f"{MODEL}.json").read_bytes()
    uploads.submit(runtime, caller, uploads.MODEL, MODEL, content, {"format": "json"})
    ledger.open_case(runtime, caller, CASE, {"model": MODEL, "title": "Who first shared the film?"})
    return key


def instructions(address: str, key: str) -> str:
    curl = f"curl -s -H 'Authorization: Bearer {key}'"
    case = f"{address}/v1/cases/{CASE}"
    event = '{"id": "lab-1", "type": "finding.recorded", "data": {"node": "E13", "state": "yes"}}'
    return (
        f"\nThe demo case is loaded; its probabilities are illustrative. Your key:\n\n  {key}\n\n"
        # A fragment reaches neither the server's log nor a Referer header.
        f"Open it in the console:\n\n  {address}/#/cases/{CASE}?key={key}\n\n"
        "Or see where it stands from here:\n\n"
        f"  {curl} -H 'Prefer: wait=30' {case}/assessment\n\n"
        "Record the result of the advised test, then look again:\n\n"
        f"  {curl} -H 'Content-Type: application/json' -d '{event}' {case}/events\n"
    )
