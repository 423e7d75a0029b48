"""What a process of the service works with: its database, its cache, and a way to wake a worker."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from weighbridge.configuration import Configuration
from weighbridge.domain.roles import Caller
from weighbridge.storage.announcements import Announcements
from weighbridge.storage.cache import Cache, Histograms
from weighbridge.storage.cases import is_busy
from weighbridge.storage.database import Connection, Database
from weighbridge.storage.uploads import add_upload

Wake = Callable[..., None]


class Task(StrEnum):
    """One that ends in `LAST` is the same work, taken only when no other message is waiting."""

    ASSESS = "weighbridge.assess"
    ASSESS_LAST = "weighbridge.assess_last"
    RETRY = "weighbridge.retry"
    RETRY_LAST = "weighbridge.retry_last"
    READ_UPLOAD = "weighbridge.read_upload"
    RUN_JOB = "weighbridge.run_job"
    RUN_LONG_JOB = "weighbridge.run_long_job"
    PURGE = "weighbridge.purge"
    SWEEP = "weighbridge.sweep"
    TIDY = "weighbridge.tidy"


TIME_LIMIT, LONG_TIME_LIMIT = 120, 1_800


@dataclass(frozen=True)
class Runtime:
    database: Database
    cache: Cache
    wake: Wake
    configuration: Configuration
    # How many messages wait on one of `QUEUES`.
    messages_waiting: Callable[[str], int] = lambda queue: 0

    @cached_property
    def announcements(self) -> Announcements:
        return Announcements(self.cache)

    @cached_property
    def histograms(self) -> Histograms:
        return Histograms(self.cache.redis)


def assessing_task(connection: Connection, agency: str) -> Task:
    return Task.ASSESS_LAST if is_busy(connection, agency) else Task.ASSESS


def submit_upload(
    runtime: Runtime, caller: Caller, kind: str, name: str, content: bytes, options: object
) -> str:
    """Return the upload's token."""
    upload_id, token = add_upload(runtime.database, caller, kind, name, content, options)
    runtime.wake(Task.READ_UPLOAD, upload_id, 0)
    return token
