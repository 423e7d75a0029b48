"""Celery's settings, and the sending of wake-ups."""

import logging
import ssl
from collections.abc import Callable
from queue import Full, Queue
from threading import Thread
from typing import Any

from celery import Celery

ASSESS, SWEEP = "weighbridge.assess", "weighbridge.sweep"
READ_UPLOAD = "weighbridge.read_upload"
RUN_JOB, RUN_LONG_JOB = "weighbridge.run_job", "weighbridge.run_long_job"
# Slower work has queues of its own, so that it never delays quicker work.
ASSESSMENTS, JOBS, LONG_JOBS = (
    "weighbridge.assessments",
    "weighbridge.jobs",
    "weighbridge.long-jobs",
)
TIME_LIMIT, LONG_TIME_LIMIT = 120, 1_800

Wake = Callable[..., None]
logger = logging.getLogger(__name__)


def create_celery(redis_url: str) -> Celery:
    celery = Celery("weighbridge", set_as_current=False)
    celery.conf.update(
        broker_url=redis_url.replace("unix://", "redis+socket://", 1).replace(
            "?db=", "?virtual_host=", 1
        ),
        # Left alone, kombu does not check the server's certificate.
        broker_use_ssl=redis_url.startswith("rediss://") and {"ssl_cert_reqs": ssl.CERT_REQUIRED},
        broker_transport_options={"socket_timeout": 5, "socket_connect_timeout": 2},
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        task_publish_retry_policy={"max_retries": 1, "interval_start": 0},
        task_default_queue=ASSESSMENTS,
        task_routes={
            READ_UPLOAD: {"queue": JOBS},
            RUN_JOB: {"queue": JOBS},
            RUN_LONG_JOB: {"queue": LONG_JOBS},
        },
        task_annotations={RUN_LONG_JOB: {"time_limit": LONG_TIME_LIMIT}},
        task_ignore_result=True,
        task_time_limit=TIME_LIMIT,
        worker_enable_remote_control=False,
        worker_lost_wait=1,
        beat_scheduler="celery.beat:Scheduler",
        beat_schedule={"sweep": {"task": SWEEP, "schedule": 1.0, "options": {"expires": 60}}},
    )
    return celery


class Waker:
    """Sends from a thread of its own, so that Redis can neither fail nor delay a stored event."""

    def __init__(self, celery: Celery) -> None:
        self._celery = celery
        self._outbox: Queue[tuple[str, tuple[Any, ...]]] = Queue(10_000)
        self._unsent: set[tuple[str, tuple[Any, ...]]] = set()
        self._sender: Thread | None = None

    def __call__(self, task: str, *arguments: Any) -> None:
        if self._sender is None:
            self._sender = Thread(target=self._send, daemon=True)
            self._sender.start()
        message = (task, arguments)
        if message not in self._unsent:
            self._unsent.add(message)
            try:
                self._outbox.put_nowait(message)
            except Full:  # The sweep will find the work.
                self._unsent.discard(message)

    def _send(self) -> None:
        while True:
            message = self._outbox.get()
            self._unsent.discard(message)
            try:
                self._celery.send_task(*message, ignore_result=True)
            except Exception as error:
                logger.warning(
                    "Wake-ups not sent (%s); the sweep will recover them.", type(error).__name__
                )
                # The rest would each wait to fail too, and hold up wake-ups sent after recovery.
                while not self._outbox.empty():
                    self._unsent.discard(self._outbox.get())
