"""The web process's side of a job: asking, collecting and cancelling."""

import hashlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import orjson
import rfc8785
from sqlalchemy import select

from services import __version__
from services.access.reads import Shown
from services.access.roles import Caller
from services.access.visibility import visible_to
from services.cases.records import find_case
from services.errors import NotFoundError, UnavailableError, revive
from services.jobs.turns import SILENCE, Turns
from services.runtime import Runtime
from services.storage.tables import cases

KEPT_FOR = 3_600


class File(NamedTuple):
    content_type: str
    content: bytes
    name: str = ""


class Answer(NamedTuple):
    """`shown` has the cases, and their versions, that the file tells of."""

    kind: str
    file: File
    shown: list[Shown]


def key(token: str, part: str) -> str:
    return f"job:{token}:{part}"


def ask(
    runtime: Runtime,
    caller: Caller,
    kind: str,
    arguments: Mapping[str, Any],
    *,
    case: str | None = None,
    long: bool = False,
) -> str:
    """`arguments` must pin all that the answer depends on: the same job shares one answer."""
    job = {
        "kind": kind,
        "arguments": arguments,
        "caller": caller._asdict(),
        "case": case,
        "long": long,
    }
    Turns(runtime, caller.agency, long).check_room()
    token = hashlib.sha256(rfc8785.dumps([__version__, job])).hexdigest()
    if not runtime.cache.set(key(token, "question"), orjson.dumps(job, default=list), KEPT_FOR):
        raise UnavailableError("Redis")
    return token


def _own_job(runtime: Runtime, caller: Caller, token: str) -> dict[str, Any]:
    asked = runtime.cache.get(key(token, "question"))
    if asked is None and not runtime.cache.is_up():
        raise UnavailableError("Redis")
    job: dict[str, Any] = orjson.loads(asked or b"{}")
    if not job or Caller(**job["caller"])[:2] != caller[:2]:
        raise NotFoundError("That job is unknown, cancelled or expired. Ask again.")
    if job["case"]:  # It may have been restricted since.
        with runtime.database.read() as connection:
            find_case(connection, caller, job["case"])
    return job


def collect(runtime: Runtime, caller: Caller, token: str) -> Answer | None:
    """The answer, or None if it is pending; in which case make sure that a worker knows."""
    cache, job = runtime.cache, _own_job(runtime, caller, token)
    if answer := cache.get(key(token, "answer")):
        content_type, name, content = answer.split(b"\n", 2)
        file = File(content_type.decode(), content, name.decode())
        shown = _shown(job, content)
        if job["case"] or not _names_a_hidden_case(runtime, caller, shown):
            return Answer(job["kind"], file, shown)
        cache.delete(*(key(token, part) for part in ("answer", "sent", "tries")))
    if refusal := cache.get(key(token, "refusal")):
        # Handed over once and forgotten, so that asking again tries again.
        cache.delete(*(key(token, part) for part in ("refusal", "sent", "tries")))
        raise revive(orjson.loads(refusal))
    if cache.set(key(token, "sent"), b"1", SILENCE, if_absent=True):
        Turns(runtime, caller.agency, job["long"]).join(token)
    return None


def _names_a_hidden_case(runtime: Runtime, caller: Caller, shown: list[Shown]) -> bool:
    """An answer about many cases is worked out again if one has been restricted since."""
    if not shown:
        return False
    hidden = select(cases.c.name).filter_by(agency=caller.agency)
    with runtime.database.read() as connection:
        names = set(connection.scalars(hidden.where(~visible_to(caller.principal))))
    return any(name in names for name, _ in shown)


def _shown(job: Mapping[str, Any], content: bytes) -> list[Shown]:
    if job["kind"] == "triage":
        triage = orjson.loads(content)
        return [(each["case"], None) for each in (*triage["items"], *triage["skipped"])]
    return [(job["case"], job["arguments"]["at"]["version"])] if job["case"] else []


def progress(runtime: Runtime, token: str) -> float:
    return float(runtime.cache.get(key(token, "progress")) or 0)


def cancel(runtime: Runtime, caller: Caller, token: str) -> None:
    """The worker stops when it next reports progress and finds the question gone."""
    _own_job(runtime, caller, token)
    runtime.cache.delete(
        *(key(token, part) for part in ("question", "answer", "sent", "progress", "tries"))
    )
    runtime.cache.announce(token)
