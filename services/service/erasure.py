"""Erasing a case, and then clearing what it left outside its own rows.

Nothing is taken from someone who could not see the case: its going would give the erasure away.
"""

import time

from redis import RedisError

from weighbridge.domain.events import timestamp
from weighbridge.domain.roles import Caller
from weighbridge.errors import ClashError, GoneError
from weighbridge.messages import say
from weighbridge.schemas.requests import Erasure
from weighbridge.service.jobs import CaseJob, TriageJob, answer_key, request_of, stored_answer
from weighbridge.service.runtime import TIME_LIMIT, Runtime, Task
from weighbridge.storage import assessments, feed, jobs, retention, tombstones, uploads
from weighbridge.storage.cases import CaseRecord, find_case
from weighbridge.storage.jobs import JobRecord
from weighbridge.storage.tombstones import Tombstone
from weighbridge.wording import quoted

# A request or a worker that read the case just before it went may still cache what it read, so
# purging is repeated until this many seconds have passed.
SETTLING = 5.0
_AT_ONCE = 1_000


def erase(runtime: Runtime, caller: Caller, name: str, asked: Erasure) -> Tombstone:
    """In one commit. Asking again gives the same tombstone."""
    with runtime.database.write() as connection:
        try:
            case = find_case(connection, caller, name, lock=True)
        except GoneError:
            return tombstones.find_tombstone(connection, caller.agency, name)
        if retention.is_on_hold(connection, case):
            raise ClashError(f"Case {quoted(name)} is under a legal hold. Release that first.")
        if asked.seen_version not in (None, case.version):
            raise ClashError(say("changed-since", seen=asked.seen_version), "seen_version")
        tombstones.remove_case(connection, case, caller.principal, asked.reason)
        tombstone = tombstones.find_tombstone(connection, caller.agency, name)
    runtime.wake(Task.PURGE, caller.agency)
    _announce(runtime, case)
    return tombstone


def enforce_retention(runtime: Runtime) -> None:
    """Erase cases that are past their period, each in a commit of its own."""
    database, deadline = runtime.database, time.monotonic() + TIME_LIMIT / 4
    with database.read() as connection:
        due = retention.expired_cases(connection)
    for policy, case_id in due:
        if time.monotonic() > deadline:
            return
        reason = f"Closed and unchanged for the retention period of {policy.closed_days} days."
        with database.write() as connection:
            if case := retention.lock_if_expired(connection, policy, case_id):
                tombstones.remove_case(connection, case, policy.set_by, reason)
        if case:
            _announce(runtime, case)
        time.sleep(0.002)  # Lets other writers have SQLite's lock.


def _announce(runtime: Runtime, case: CaseRecord) -> None:
    streams = assessments.topic(case.name, case.agency)
    runtime.announcements.announce(streams, feed.topic(case.agency), feed.DELIVERIES)


def purge(runtime: Runtime, agency: str) -> None:
    """Clear uploads, jobs, Redis and SQLite's log. The sweep comes back to any step that fails."""
    database, cache, settled = runtime.database, runtime.cache, timestamp(time.time() - SETTLING)
    with database.read() as connection:
        erased = tombstones.unpurged(connection, agency, _AT_ONCE)
        asked = jobs.jobs_of(connection, agency) if erased else []
    if not erased:
        return
    names = {each.name for each in erased}

    def could_see(caller: Caller, since: str) -> bool:
        return any(each.could_see(caller.principal, since=since) for each in erased)

    def bears_on_them(record: JobRecord) -> bool:
        job = request_of(record)
        if not isinstance(job, TriageJob):
            return isinstance(job, CaseJob) and job.at.case in names
        if (file := stored_answer(cache, str(record.token))) is None:
            # It may be under way, with cases that it read when it was asked.
            return could_see(record.caller, timestamp(record.asked_at))
        return any(name in names for name, _ in file.shown) or could_see(record.caller, timestamp())

    bearing = [each.id for each in asked if bears_on_them(each)]
    with database.write() as connection:
        uploads.clear_cases(connection, agency, names, could_see)
        jobs.cancel_jobs(connection, bearing)
    try:
        answers = set(cache.keys_like(answer_key("*")))
        with database.read() as connection:  # After the keys, so that no new job's is among these.
            orphans = answers - set(map(answer_key, jobs.live_tokens(connection)))
        tags = (tag for each in erased for tag in each.cache_tags or ())
        # Version 0.1.0 kept its jobs under these keys, for an hour.
        cache.purge([*map(assessments.cache_key, tags), *orphans, *cache.keys_like("job:*")])
    except RedisError:
        return
    if database.empty_log():
        tombstones.note_purged(database, erased, if_erased_by=settled)
