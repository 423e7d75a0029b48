"""Celery's settings, the sending of wake-ups, and the one place where a runtime is put together."""

import logging
import ssl
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from queue import Empty, Full, Queue
from threading import Thread
from typing import Any, cast

from celery import Celery
from kombu import Connection

from weighbridge.configuration import Configuration
from weighbridge.domain.shapes import Document
from weighbridge.service.logs import request_id
from weighbridge.service.runtime import LONG_TIME_LIMIT, TIME_LIMIT, Runtime, Task
from weighbridge.storage.cache import Cache, connect
from weighbridge.storage.database import Database, database_url
from weighbridge.vocabulary import QUEUES

_LAST = 1  # A priority. kombu keeps a list for each, and empties the lower numbers first.
_MOST_IN_A_MESSAGE = 16
_LINGER = 0.02

WakeUp = tuple[str, tuple[Any, ...]]
logger = logging.getLogger(__name__)


def named(queue: str) -> str:
    return f"weighbridge.{queue}"


# Slower work has queues of its own, so that it never delays quicker work.
ASSESSMENTS, JOBS, LONG_JOBS = map(named, QUEUES)


class _PromptConnection(Connection):
    def ensure_connection(self, *arguments: Any, **options: Any) -> Any:
        """Celery has no setting for this. Its own pauses grow to 30 s, which delays recovery."""
        pauses: Document = {"interval_start": 0.5, "interval_step": 0.25, "interval_max": 1}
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
            **{task.value: {"priority": _LAST} for task in (Task.ASSESS_LAST, Task.RETRY_LAST)},
            **{
                task.value: {"queue": JOBS}
                for task in (Task.READ_UPLOAD, Task.RUN_JOB, Task.PURGE, Task.TIDY)
            },
            Task.RUN_LONG_JOB.value: {"queue": LONG_JOBS},
        },
        task_annotations={Task.RUN_LONG_JOB.value: {"time_limit": LONG_TIME_LIMIT}},
        task_ignore_result=True,
        task_time_limit=TIME_LIMIT,
        worker_enable_remote_control=False,
        worker_lost_wait=1,
        # No task is acknowledged late, so this only spares the log a notice at each outage.
        worker_cancel_long_running_tasks_on_connection_loss=True,
        beat_scheduler="celery.beat:Scheduler",
        beat_schedule={
            task.value: {"task": task.value, "schedule": seconds, "options": {"expires": 60}}
            for task, seconds in ((Task.SWEEP, 1), (Task.TIDY, 60))
        },
    )
    celery.amqp.Connection = _PromptConnection
    return celery


class Waker:
    """Sends from a thread of its own, so that Redis can neither fail nor delay a stored event."""

    def __init__(self, celery: Celery) -> None:
        self._celery = celery
        self._outbox: Queue[WakeUp] = Queue(10_000)
        self._unsent: dict[WakeUp, str | None] = {}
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
                        str(group[0][0]), arguments, ignore_result=True, headers=headers
                    )
            except Exception as error:
                # The rest would each wait to fail too, and hold up wake-ups sent after recovery.
                logger.warning(
                    "Wake-ups not sent (%s); the sweep will recover them.", type(error).__name__
                )

    def _gather(self) -> list[WakeUp]:
        """A wake-up that is bound to wait for a worker may as well wait for others to join it."""
        waiting, deadline = [self._outbox.get()], time.monotonic() + _LINGER
        with suppress(Empty):
            while waiting[-1][0] == Task.ASSESS_LAST and len(waiting) < _MOST_IN_A_MESSAGE:
                waiting.append(self._outbox.get(timeout=max(0, deadline - time.monotonic())))
        return waiting + [self._outbox.get() for _ in range(self._outbox.qsize())]


def _grouped(messages: Sequence[WakeUp]) -> Iterator[Sequence[WakeUp]]:
    """First tries at assessment share a message, which costs more than a small assessment."""
    for task in (Task.ASSESS, Task.ASSESS_LAST):
        same = [message for message in messages if message[0] == task]
        for start in range(0, len(same), _MOST_IN_A_MESSAGE):
            yield same[start : start + _MOST_IN_A_MESSAGE]
    yield from (
        [message] for message in messages if message[0] not in (Task.ASSESS, Task.ASSESS_LAST)
    )


def messages_waiting(celery: Celery, queue: str) -> int:
    with celery.connection_for_read() as connection, connection.channel() as channel:
        return int(cast(Any, channel).queue_declare(named(queue)).message_count)


def runtime_for(configuration: Configuration) -> Runtime:
    celery = create_celery(configuration.redis_url)
    database, cache = Database(database_url(configuration)), Cache(connect(configuration.redis_url))
    return Runtime(database, cache, Waker(celery), configuration, partial(messages_waiting, celery))
