"""Reading published assessments. SQL says which one is current; Redis only holds its bytes."""

from typing import Any, NamedTuple

import orjson
from sqlalchemy import select

from services import __version__
from services.runtime import Runtime
from services.storage.database import Database, Row
from services.storage.paging import Page, page
from services.storage.tables import assessments

CACHED_FOR = 3_600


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
    if cached := runtime.cache.get(cache_key(published.tag)):
        return cached
    query = select(assessments.c.document).filter_by(case_id=case.id, version=published.version)
    with runtime.database.read() as connection:
        stored: bytes = connection.execute(query).scalar_one()
    runtime.cache.set(cache_key(published.tag), stored, CACHED_FOR)
    return stored


def failure(case_name: str, version: int, error: str) -> bytes:
    nothing = dict.fromkeys(("posteriors", "ranking", "advice"))
    heading = {"case": case_name, "version": version, "status": "failed", "engine": __version__}
    return orjson.dumps({**heading, **nothing, "error": error})


def since(database: Database, case: Row, version: int) -> list[Published]:
    """The next few published after `version`, oldest first."""
    query = select(assessments.c.version, assessments.c.tag).filter_by(case_id=case.id)
    rows = page(database, query, assessments.c.version, limit=100, after=version).rows
    return [Published(row.version, row.tag) for row in rows]


def history(database: Database, case: Row, **paging: Any) -> Page:
    query = select(assessments.c.summary, assessments.c.published_at).filter_by(case_id=case.id)
    return page(database, query, assessments.c.version, **paging)


def describe(row: Row) -> dict[str, Any]:
    return {**row.summary, "published_at": row.published_at}
