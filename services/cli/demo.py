"""The example that `serve --demo` loads. Loading it again only adds a key."""

from contextlib import suppress
from importlib.resources import files
from itertools import count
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

AGENCY = "demo"
MODEL = "file-sharing"


def load(database: Database, cache: Cache, settings: Settings) -> tuple[str, str]:
    """Return a new admin key for the demo agency, and the case's id."""
    key: str = keys.create(database, AGENCY, "admin", principal="demo")["key"]
    caller = keys.authenticate(database, key)
    assert caller is not None
    with suppress(NotFoundError), database.read() as connection:
        names = (f"demo-{number}" if number > 1 else "demo" for number in count(1))
        case = next(n for n in names if not records.find_tombstone(connection, AGENCY, n))
        records.find_case(connection, caller, case)
        return key, case

    def work_at_once(task: str, *arguments: Any) -> None:
        TASKS[task](runtime, *arguments)

    runtime = Runtime(database, cache, work_at_once, settings)
    content = (files("services") / "examples" / f"{MODEL}.json").read_bytes()
    uploads.submit(runtime, caller, uploads.MODEL, MODEL, content, {"format": "json"})
    ledger.open_case(runtime, caller, case, {"model": MODEL, "title": "Who first shared the film?"})
    return key, case


def instructions(address: str, key: str, case: str) -> str:
    curl = f"curl -s -H 'Authorization: Bearer {key}'"
    url = f"{address}/v1/cases/{case}"
    event = '{"id": "lab-1", "type": "finding.recorded", "data": {"node": "E13", "state": "yes"}}'
    return (
        f"\nThe demo case is loaded; its probabilities are illustrative. Your key:\n\n  {key}\n\n"
        # A fragment reaches neither the server's log nor a Referer header.
        f"Open it in the console:\n\n  {address}/#/cases/{case}?key={key}\n\n"
        "Or see where it stands from here:\n\n"
        f"  {curl} -H 'Prefer: wait=30' {url}/assessment\n\n"
        "Record the result of the advised test, then look again:\n\n"
        f"  {curl} -H 'Content-Type: application/json' -d '{event}' {url}/events\n"
    )
