"""Published assessments. SQL says which one is current; Redis only holds its bytes."""

import time
from threading import Condition
from typing import NamedTuple

from cachetools import TTLCache, cached
from sqlalchemy import Double, bindparam, insert, select, update
from sqlalchemy import case as choose

from weighbridge import __version__
from weighbridge.domain.assessment import FailedAssessment, Publication, Summary
from weighbridge.domain.changes import Notice, changes_between
from weighbridge.domain.events import timestamp
from weighbridge.domain.shapes import Record, fields_of, to_json
from weighbridge.errors import GoneError
from weighbridge.schemas.requests import Paging
from weighbridge.storage.cache import Cache
from weighbridge.storage.cases import CaseRecord
from weighbridge.storage.database import Connection, Database, Slice, page
from weighbridge.storage.leases import GRACE
from weighbridge.storage.prepared import Prepared
from weighbridge.storage.tables import assessments, cases
from weighbridge.wording import quoted

CACHED_AFTER, CACHED_FOR = 1, 3_600


class Published(Record):
    """`tag` is the chain hash and the engine version. A failure has none, so is never cached."""

    version: int
    tag: str | None


_OF_CASE = assessments.c.case_id == bindparam("case")
_DOCUMENT = Prepared(
    select(assessments.c.document).where(_OF_CASE, assessments.c.version == bindparam("at")), bytes
)
_SINCE = Prepared(
    select(assessments.c.version, assessments.c.tag)
    .where(_OF_CASE, assessments.c.version > bindparam("after"))
    .order_by(assessments.c.version)
    .limit(100),
    Published,
)


_LATEST = (
    select(assessments.c.summary)
    .filter_by(case_id=bindparam("case"))
    .order_by(assessments.c.version.desc())
    .limit(1)
)
# Only a newer version may be published, so a slow worker cannot take a case backwards.
_IF_NEWER = update(cases).where(
    cases.c.id == bindparam("case"), cases.c.assessed_version < bindparam("at")
)
_IS_BEHIND = cases.c.version > bindparam("at")
_PUBLISH = Prepared(
    _IF_NEWER.values(
        assessed_version=bindparam("at"),
        assessed_tag=bindparam("tag"),
        due_at=choose((_IS_BEHIND, bindparam("due", type_=Double))),
        attempts=0,
    ).returning(cases.c.version),
    int,
)
_FAIL = _IF_NEWER.where(cases.c.failed_version <= bindparam("at")).values(
    failed_version=bindparam("at"),
    due_at=choose((_IS_BEHIND, cases.c.due_at), else_=bindparam("due", type_=Double)),
)
_GIVE_UP = _FAIL.where(~_IS_BEHIND, cases.c.due_at.is_not(None))
_LAST = Prepared(_LATEST, Summary)
_LAST_WITH_NUMBERS = Prepared(_LATEST.filter_by(status="ok"), Summary)
_STORE: Prepared[None] = Prepared(insert(assessments))


def topic(case_name: str, agency: str) -> str:
    return f"case:{agency}:{case_name}"


def cache_key(tag: str) -> str:
    return f"assessment:{tag}"


def newest(case: CaseRecord, min_version: int) -> Published | None:
    if case.failed_version > case.assessed_version:
        found = Published(case.failed_version, None)
    else:
        found = Published(case.assessed_version, case.assessed_tag)
    return found if found.version >= min_version else None


def at_version(database: Database, case: CaseRecord, version: int) -> Published | None:
    with database.read() as connection:
        tag = connection.scalar(
            select(assessments.c.tag).filter_by(case_id=case.id, version=version)
        )
    return Published(version, tag) if tag else None


def document(database: Database, cache: Cache, case: CaseRecord, published: Published) -> bytes:
    if published.tag is None:
        return to_json(FailedAssessment(case.name, published.version, str(case.failure)))
    # Most are read only at once, by the sender and by streams. Redis would just add round trips.
    if case.updated_at > timestamp(time.time() - CACHED_AFTER):
        return _just_published(database, case, published)
    if kept := cache.get(cache_key(published.tag)):
        return kept
    stored = _stored(database, case, published)
    cache.set(cache_key(published.tag), stored, CACHED_FOR)
    return stored


def _stored(database: Database, case: CaseRecord, published: Published) -> bytes:
    with database.read() as connection:
        stored = stored_at(connection, case, published.version)
    if stored is None:
        raise GoneError(f"Case {quoted(case.name)} has just been erased.")
    return stored


_just_published = cached(
    TTLCache(2**24, CACHED_AFTER, getsizeof=len),
    key=lambda database, case, published: published.tag,
    condition=Condition(),
)(_stored)


def since(database: Database, case: CaseRecord, version: int) -> list[Published]:
    """The next few published after `version`, oldest first."""
    if case.assessed_version == version + 1:
        return [Published(case.assessed_version, case.assessed_tag)]
    with database.read() as connection:
        return _SINCE(connection, {"case": case.id, "after": version})


def stored_at(connection: Connection, case: CaseRecord, version: int) -> bytes | None:
    return _DOCUMENT.first(connection, {"case": case.id, "at": version})


def history(database: Database, case: CaseRecord, paging: Paging) -> Slice[Publication]:
    query = select(assessments.c.summary, assessments.c.published_at).filter_by(case_id=case.id)
    found = page(database, query, _Listed, assessments.c.version, paging)
    items = [Publication(**fields_of(e.summary), published_at=e.published_at) for e in found.items]
    return Slice(items, found.cursor)


class _Listed(Record):
    summary: Summary
    published_at: str


class Added(NamedTuple):
    """`is_behind` says that the case has had further events meanwhile."""

    notices: list[Notice]
    is_behind: bool


def add_assessment(
    connection: Connection, case: CaseRecord, summary: Summary, content: bytes
) -> Added | None:
    """None if that version, or a later one, has been published already."""
    tag = f"{case.head}-{__version__}"
    this = {"case": case.id, "at": case.version, "tag": tag, "due": time.time() + GRACE}
    if (latest := _PUBLISH.first(connection, this)) is None:
        return None
    previous = last_with_numbers = _LAST.first(connection, {"case": case.id})
    if previous and previous.status != "ok":
        last_with_numbers = _LAST_WITH_NUMBERS.first(connection, {"case": case.id})
    row = {"case_id": case.id, "version": case.version, "tag": tag, "status": summary.status}
    _STORE(
        connection, {**row, "published_at": timestamp(), "summary": summary, "document": content}
    )
    return Added(changes_between(last_with_numbers, previous, summary), latest > case.version)


def note_failure(
    connection: Connection, case: CaseRecord, error: str, retry_at: float | None
) -> bool:
    """With no time to retry at, it is final. Return whether the case was still waiting for this."""
    failure = {"case": case.id, "at": case.version, "failure": error, "due": retry_at}
    return bool(connection.execute(_FAIL if retry_at else _GIVE_UP, failure).rowcount)
