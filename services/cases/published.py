"""Reading published assessments. SQL says which one is current; Redis only holds its bytes."""

import time
from threading import Condition
from typing import Any, NamedTuple

import orjson
from cachetools import TTLCache, cached
from sqlalchemy import bindparam, select

from services import __version__
from services.errors import GoneError
from services.runtime import Runtime
from services.storage.clock import timestamp
from services.storage.database import Database, Row
from services.storage.paging import Page, page
from services.storage.prepared import Prepared
from services.storage.tables import assessments
from services.wording import quoted

CACHED_AFTER, CACHED_FOR = 1, 3_600
_OF_CASE = assessments.c.case_id == bindparam("case")
_DOCUMENT = Prepared(
    select(assessments.c.document).where(_OF_CASE, assessments.c.version == bindparam("at"))
)
_SINCE = Prepared(
    select(assessments.c.version, assessments.c.tag)
    .where(_OF_CASE, assessments.c.version > bindparam("after"))
    .order_by(assessments.c.version)
    .limit(100)
)


class Published(NamedTuple):
    """`tag` is the chain hash and the engine version. A failure has none, so is never cached."""

    version: int
    tag: str | None


def topic(case_name: str, agency: str) -> str:
    return f"case:{agency}:{case_name}"


def cache_key(tag: str) -> str:
    return f"assessment:{tag}"


def newest(case: Row, min_version: int) -> Published | None:
    if case.failed_version > case.assessed_version:
        found = Published(case.failed_version, None)
    else:
        found = Published(case.assessed_version, case.assessed_tag)
    return found if found.version >= min_version else None


def at_version(database: Database, case: Row, version: int) -> Published | None:
    with database.read() as connection:
        tag = connection.scalar(
            select(assessments.c.tag).filter_by(case_id=case.id, version=version)
        )
    return Published(version, tag) if tag else None


def document(runtime: Runtime, case: Row, published: Published) -> bytes:
    if published.tag is None:
        return failure(case.name, published.version, case.failure)
    # Most are read only at once, by the sender and by streams. Redis would just add round trips.
    if case.updated_at > timestamp(time.time() - CACHED_AFTER):
        return _just_published(runtime.database, case, published)
    if kept := runtime.cache.get(cache_key(published.tag)):
        return kept
    stored = _stored(runtime.database, case, published)
    runtime.cache.set(cache_key(published.tag), stored, CACHED_FOR)
    return stored


def _stored(database: Database, case: Row, published: Published) -> bytes:
    with database.read() as connection:
        stored = _DOCUMENT.scalar(connection, {"case": case.id, "at": published.version})
    if stored is None:
        raise GoneError(f"Case {quoted(case.name)} has just been erased.")
    return bytes(stored)


_just_published = cached(
    TTLCache(2**24, CACHED_AFTER, getsizeof=len),
    key=lambda database, case, published: published.tag,
    condition=Condition(),
)(_stored)


def failure(case_name: str, version: int, error: str) -> bytes:
    nothing = dict.fromkeys(("posteriors", "ranking", "advice"))
    heading = {"case": case_name, "version": version, "status": "failed", "engine": __version__}
    return orjson.dumps({**heading, **nothing, "error": error})


def since(database: Database, case: Row, version: int) -> list[Published]:
    """The next few published after `version`, oldest first."""
    if case.assessed_version == version + 1:
        return [Published(case.assessed_version, case.assessed_tag)]
    with database.read() as connection:
        return [Published(*row) for row in _SINCE(connection, {"case": case.id, "after": version})]


def history(database: Database, case: Row, **paging: Any) -> Page:
    query = select(assessments.c.summary, assessments.c.published_at).filter_by(case_id=case.id)
    return page(database, query, assessments.c.version, **paging)


def describe(row: Row) -> dict[str, Any]:
    return {**row.summary, "published_at": row.published_at}
