"""Clearing what an erased case left outside its own rows: in Redis, uploads and SQLite's log."""

import time
from collections.abc import Collection, Mapping
from typing import Any

import orjson
from redis import Redis, RedisError
from sqlalchemy import Connection, delete, select, update

from services.cases import published
from services.intake.uploads import RESULTS
from services.jobs import asking
from services.runtime import Runtime
from services.storage.cache import PREFIX
from services.storage.chores import Chores
from services.storage.clock import timestamp
from services.storage.tables import tombstones, uploads

CHORES = Chores(tombstones)
# A request or a worker that read the case just before it went may still cache what it read, so
# purging is repeated until this many seconds have passed.
SETTLING = 5.0
_AT_ONCE = 1_000
_JOB_KEYS = PREFIX + asking.key("*", "*")


def purge(runtime: Runtime, agency: str) -> None:
    """If any step cannot be done now, the sweep comes back to it."""
    database, stone, settled = runtime.database, tombstones.c, timestamp(time.time() - SETTLING)
    owed = select(tombstones).where(stone.agency == agency, stone.due_at.is_not(None))
    with database.read() as connection:
        erased = connection.execute(owed.order_by(stone.id).limit(_AT_ONCE)).all()
    if not (names := {each.name for each in erased}):
        return
    with database.write() as connection:
        _clear_uploads(connection, agency, names)
    try:
        _clear_redis(runtime.cache.redis, agency, names, [t for e in erased for t in e.cache_tags])
    except RedisError:
        return
    if database.empty_log():
        done = (stone.id.in_([each.id for each in erased]), stone.erased_at <= settled)
        with database.write() as connection:
            connection.execute(update(tombstones).where(*done).values(due_at=None, cache_tags=None))


def _clear_uploads(connection: Connection, agency: str, names: Collection[str]) -> None:
    finished = select(uploads.c.id, uploads.c.outcome).filter_by(
        agency=agency, kind=RESULTS, due_at=None
    )
    for upload_id, outcome in connection.execute(finished).all():
        if "rows" not in outcome:  # A refusal quotes rows without saying whose they are.
            connection.execute(delete(uploads).filter_by(id=upload_id))
            continue
        kept = [row for row in outcome["rows"] if row["case"] not in names]
        if len(kept) < len(outcome["rows"]):
            this = update(uploads).filter_by(id=upload_id)
            connection.execute(this.values(outcome={**outcome, "rows": kept}))


def _clear_redis(redis: Redis, agency: str, names: Collection[str], tags: list[str]) -> None:
    keys = [published.cache_key(tag) for tag in tags]
    for token in {key.decode().split(":")[-2] for key in redis.scan_iter(_JOB_KEYS, 10_000)}:
        asked = redis.get(PREFIX + asking.key(token, "question"))
        # An answer can outlast its question. Nobody can then collect it, or tell whose it was.
        if asked is None or _bears_on(orjson.loads(asked), agency, names):
            keys += [asking.key(token, part) for part in ("question", "answer", "refusal")]
    if keys:
        redis.delete(*(PREFIX + key for key in keys))


def _bears_on(job: Mapping[str, Any], agency: str, names: Collection[str]) -> bool:
    return job["caller"]["agency"] == agency and (job["case"] in names or job["kind"] == "triage")
