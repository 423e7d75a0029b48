"""Clearing what an erased case left outside its own rows: in Redis, uploads and SQLite's log.

Nothing is taken from someone who could not see the case: its going would give the erasure away.
"""

import time
from collections.abc import Mapping, Sequence
from typing import Any

import orjson
from redis import Redis, RedisError
from sqlalchemy import Connection, delete, select, update

from services.cases import published
from services.intake.uploads import RESULTS
from services.jobs import asking
from services.retention.audience import could_see
from services.runtime import Runtime
from services.storage.cache import PREFIX
from services.storage.chores import Chores
from services.storage.clock import timestamp
from services.storage.database import Row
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
    if not erased:
        return
    with database.write() as connection:
        _clear_uploads(connection, agency, erased)
    try:
        _clear_redis(runtime.cache.redis, agency, erased)
    except RedisError:
        return
    if database.empty_log():
        done = (stone.id.in_([each.id for each in erased]), stone.erased_at <= settled)
        with database.write() as connection:
            cleared = dict.fromkeys(("due_at", "cache_tags", "lists"))
            connection.execute(update(tombstones).where(*done).values(cleared))


def _clear_uploads(connection: Connection, agency: str, erased: Sequence[Row]) -> None:
    names, upload = {each.name for each in erased}, uploads.c
    finished = select(upload.id, upload.outcome, upload.caller, upload.created_at).filter_by(
        agency=agency, kind=RESULTS, due_at=None
    )
    for upload_id, outcome, sender, sent_at in connection.execute(finished).all():
        if "rows" not in outcome:  # A refusal quotes rows without saying whose they are.
            if _could_see_any(erased, sender, sent_at):
                connection.execute(delete(uploads).filter_by(id=upload_id))
            continue
        kept = [row for row in outcome["rows"] if row["case"] not in names]
        if len(kept) < len(outcome["rows"]):
            this = update(uploads).filter_by(id=upload_id)
            connection.execute(this.values(outcome={**outcome, "rows": kept}))


def _clear_redis(redis: Redis, agency: str, erased: Sequence[Row]) -> None:
    keys = [published.cache_key(tag) for each in erased for tag in each.cache_tags]
    for token in {key.decode().split(":")[-2] for key in redis.scan_iter(_JOB_KEYS, 10_000)}:
        asked = redis.get(PREFIX + asking.key(token, "question"))
        # An answer can outlast its question. Nobody can then collect it, or tell whose it was.
        if asked is None or _bears_on(redis, token, orjson.loads(asked), agency, erased):
            keys += [asking.key(token, part) for part in ("question", "answer", "refusal")]
    if keys:
        redis.delete(*(PREFIX + key for key in keys))


def _bears_on(
    redis: Redis, token: str, job: Mapping[str, Any], agency: str, erased: Sequence[Row]
) -> bool:
    if job["caller"]["agency"] != agency:
        return False
    if job["kind"] != "triage":
        return any(each.name == job["case"] for each in erased)
    answer = redis.get(PREFIX + asking.key(token, "answer"))
    if answer is None:  # It may be under way, with cases that it read when it was asked.
        return _could_see_any(erased, job["caller"], timestamp(time.time() - asking.KEPT_FOR))
    named = any(b'"case":%s' % orjson.dumps(each.name) in answer for each in erased)
    return named or _could_see_any(erased, job["caller"], timestamp())


def _could_see_any(erased: Sequence[Row], caller: Mapping[str, str], since: str) -> bool:
    return any(could_see(each.lists, caller["principal"], since=since) for each in erased)
