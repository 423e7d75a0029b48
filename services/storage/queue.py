"""Celery's settings, and the sending of wake-ups."""

import logging
import ssl
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from queue import Empty, Full, Queue
from threading import Thread
from typing import Any, NamedTuple

import orjson
from celery import Celery
from celery.signals import before_task_publish
from kombu import Connection
from redis import Redis

from services.logs import request_id
from services.vocabulary import QUEUES

SWEEP, TIDY = "weighbridge.sweep", "weighbridge.tidy"
# The second of each pair is the same work, taken only when no other message is waiting.
ASSESS, ASSESS_LAST = "weighbridge.assess", "weighbridge.assess_last"
RETRY, RETRY_LAST = "weighbridge.retry", "weighbridge.retry_last"
READ_UPLOAD, PURGE = "weighbridge.read_upload", "weighbridge.purge"
RUN_JOB, RUN_LONG_JOB = "weighbridge.run_job", "weighbridge.run_long_job"
TIME_LIMIT, LONG_TIME_LIMIT = 120, 1_800
_LAST = 1  # A priority. kombu keeps a list for each, and empties the lower numbers first.
_MOST_IN_A_MESSAGE = 16
_LINGER = 0.02

Message = tuple[str, tuple[Any, ...]]
Wake = Callable[..., None]
logger = logging.getLogger(__name__)


def named(queue: str) -> str:
    return f"weighbridge.{queue}"


# Slower work has queues of its own, so that it never delays quicker work.
ASSESSMENTS, JOBS, LONG_JOBS = map(named, QUEUES)


@before_task_publish.connect
def _stamp(headers: dict[str, Any], **_: Any) -> None:
    headers["sent_at"] = time.time()


class _PromptConnection(Connection):
    def ensure_connection(self, *arguments: Any, **options: Any) -> Any:
        """Celery has no setting for this. Its own pauses grow to 30 s, which delays recovery."""
        pauses: dict[str, Any] = {"interval_start": 0.5, "interval_step": 0.25, "interval_max": 1}
        return super().ensure_connection(*arguments, **pauses | options)


def create_celery(redis_url: str) -> Celery:
    celery = Celery("weighbridge", set_as_current=False)
    celery.conf.update(
        broker_url=redis_url.replace("unix://", "redis+socket://", 1).replace(
            "?db=", "?virtual_host=", 1
        ),
        # Left alone, kombu does not check the server's certificate.
        broker_use_ssl=redis_url.startswith("rediss://") and {"ssl_cert_reqs": ssl.CERT_REQUIRED},
        broker_transport_options={
            **{"socket_timeout": 5, "socket_connect_timeout": 2},
            **{"priority_steps": [0, _LAST], "sep": ":"},
            "ack_emulation": False,  # The sweep replaces a lost message.
        },
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        task_publish_retry_policy={"max_retries": 1, "interval_start": 0},
        task_default_queue=ASSESSMENTS,
        task_routes={
            **{task: {"priority": _LAST} for task in (ASSESS_LAST, RETRY_LAST)},
            **{task: {"queue": JOBS} for task in (READ_UPLOAD, RUN_JOB, PURGE, TIDY)},
            RUN_LONG_JOB: {"queue": LONG_JOBS},
        },
        task_annotations={RUN_LONG_JOB: {"time_limit": LONG_TIME_LIMIT}},
        task_ignore_result=True,
        task_time_limit=TIME_LIMIT,
        worker_enable_remote_control=False,
        worker_lost_wait=1,
        # No task is acknowledged late, so this only spares the log a notice at each outage.
        worker_cancel_long_running_tasks_on_connection_loss=True,
        beat_scheduler="celery.beat:Scheduler",
        beat_schedule={
            task: {"task": task, "schedule": seconds, "options": {"expires": 60}}
            for task, seconds in ((SWEEP, 1), (TIDY, 60))
        },
    )
    celery.amqp.Connection = _PromptConnection
    return celery


class Line(NamedTuple):
    """The messages waiting in a queue, and how long the first has waited."""

    length: int
    lag: float


def line(redis: Redis, queue: str) -> Line:
    lists = (queue, f"{queue}:{_LAST}")
    firsts = [orjson.loads(first) for name in lists if (first := redis.lindex(name, -1))]
    now = time.time()
    sent_at = min((first["headers"].get("sent_at", now) for first in firsts), default=now)
    return Line(sum(map(redis.llen, lists)), max(0, now - sent_at))


class Waker:
    """Sends from a thread of its own, so that Redis can neither fail nor delay a stored event."""

    def __init__(self, celery: Celery) -> None:
        self._celery = celery
        self._outbox: Queue[Message] = Queue(10_000)
        self._unsent: dict[Message, str | None] = {}
        self._sender: Thread | None = None

    def __call__(self, task: str, *arguments: Any) -> None:
        if self._sender is None:
            self._sender = Thread(target=self._send, daemon=True)
            self._sender.start()
        message = (task, arguments)
        if message not in self._unsent:
            self._unsent[message] = request_id.get()
            try:
                self._outbox.put_nowait(message)
            except Full:  # The sweep will find the work.
                self._unsent.pop(message, None)

    def _send(self) -> None:
        while True:
            waiting = self._gather()
            causes = {message: self._unsent.pop(message, None) for message in waiting}
            try:
                for group in _grouped(waiting):
                    arguments = [argument for _, own in group for argument in own]
                    headers = {"request_id": " ".join(filter(None, map(causes.get, group)))}
                    self._celery.send_task(
                        group[0][0], arguments, ignore_result=True, headers=headers
                    )
            except Exception as error:
                # The rest would each wait to fail too, and hold up wake-ups sent after recovery.
                logger.warning(
                    "Wake-ups not sent (%s); the sweep will recover them.", type(error).__name__
                )

    def _gather(self) -> list[Message]:
        """A wake-up that is bound to wait for a worker may as well wait for others to join it."""
        waiting, deadline = [self._outbox.get()], time.monotonic() + _LINGER
        with suppress(Empty):
            while waiting[-1][0] == ASSESS_LAST and len(waiting) < _MOST_IN_A_MESSAGE:
                waiting.append(self._outbox.get(timeout=max(0, deadline - time.monotonic())))
        return waiting + [self._outbox.get() for _ in range(self._outbox.qsize())]


def _grouped(messages: Sequence[Message]) -> Iterator[Sequence[Message]]:
    """First tries at assessment share a message, which costs more than a small assessment."""
    for task in (ASSESS, ASSESS_LAST):
        same = [message for message in messages if message[0] == task]
        for start in range(0, len(same), _MOST_IN_A_MESSAGE):
            yield same[start : start + _MOST_IN_A_MESSAGE]
    yield from ([message] for message in messages if message[0] not in (ASSESS, ASSESS_LAST))
