"""A worker's side of a job."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from threading import Event, Thread
from typing import Any

import orjson

from services.access.roles import Caller
from services.errors import InputError, preserve
from services.jobs.asking import KEPT_FOR, File, key
from services.jobs.kinds import KINDS, Context
from services.jobs.turns import SILENCE, Turns
from services.reasoning.progress import Progress
from services.runtime import Runtime
from services.storage.cache import Cache
from services.storage.database import OUTAGES

MOST_TRIES = 3
HEARTBEAT = 0.25
logger = logging.getLogger(__name__)


class CancelledError(Exception):
    pass


def run_job(runtime: Runtime, agency: str, long: bool, token: str, turn: str) -> None:
    turns = Turns(runtime, agency, long)
    if not turns.keep(turn, token):
        turns.join(token)
        return
    try:
        _run(runtime, token, partial(turns.keep, turn, token))
    finally:
        turns.give_up(turn, token)


def _run(runtime: Runtime, token: str, keep_turn: Callable[[], object]) -> None:
    cache = runtime.cache
    asked = cache.get(key(token, "question"))
    if asked is None or cache.get(key(token, "answer")):
        return
    if not cache.set(key(token, "running"), b"1", SILENCE, if_absent=True):
        return
    job, tries = orjson.loads(asked), int(cache.get(key(token, "tries")) or 0)
    cache.set(key(token, "tries"), b"%d" % (tries + 1), KEPT_FOR)
    with suppress(CancelledError), _heartbeat(cache, token, keep_turn) as progress:
        context = Context(runtime, Caller(**job["caller"]), progress)
        part, content = _attempt(context, job, tries)
        if cache.get(key(token, "question")):  # It may have been cancelled in its last moments.
            cache.set(key(token, part), content, KEPT_FOR)
    cache.announce(token)


def _attempt(context: Context, job: dict[str, Any], tries: int) -> tuple[str, bytes]:
    try:
        if tries >= MOST_TRIES:
            raise InputError(f"The job ran out of time or memory {tries} times. Ask for less.")
        answer = KINDS[job["kind"]](context, **job["arguments"])
    except (CancelledError, *OUTAGES):
        raise
    except InputError as error:
        return "refusal", orjson.dumps(preserve(error))
    except Exception as error:
        logger.exception("A %s job failed.", job["kind"])
        return "refusal", orjson.dumps({"failure": f"The job failed with {type(error).__name__}."})
    if not isinstance(answer, File):
        answer = File("application/json", orjson.dumps(answer))
    return "answer", b"\n".join(
        [answer.content_type.encode(), answer.name.encode(), answer.content]
    )


@contextmanager
def _heartbeat(cache: Cache, token: str, keep_turn: Callable[[], object]) -> Iterator[Progress]:
    """A thread talks to Redis, so that reporting progress costs the job almost nothing."""
    finished, cancelled, done, paused_at = Event(), Event(), 0.0, 0.0

    def report(share: float) -> None:
        nonlocal done, paused_at
        done = share
        # A loop of short NumPy calls wins the interpreter's lock back each time, and would starve
        # the heartbeat.
        if time.monotonic() - paused_at > 0.01:
            time.sleep(0.0001)
            paused_at = time.monotonic()
        if cancelled.is_set():
            raise CancelledError

    def beat() -> None:
        while not finished.wait(HEARTBEAT):
            if cache.get(key(token, "question")) is None:
                cancelled.set()
                return
            keep_turn()
            for part, value in (("running", 1), ("sent", 1), ("progress", done)):
                cache.set(key(token, part), str(value).encode(), SILENCE)

    thread = Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield report
    finally:
        finished.set()
        thread.join()
        cache.delete(key(token, "running"), *[key(token, "sent")] * cancelled.is_set())
