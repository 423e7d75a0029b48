"""A worker: the application, with its tasks and the engine."""

import gc
import logging
from collections.abc import Callable
from functools import cache
from typing import Any

from celery.signals import worker_init

from weighbridge.engine.propagator import compile_loops
from weighbridge.service.logs import request_id
from weighbridge.service.runtime import Runtime
from weighbridge.storage.database import OUTAGES, cause_of
from weighbridge.workers.application import app, configuration
from weighbridge.workers.broker import runtime_for
from weighbridge.workers.tasks import TASKS

logger = logging.getLogger(__name__)


@cache
def _runtime() -> Runtime:
    """Made at a pool child's first task, so that no connection crosses a fork."""
    return runtime_for(configuration)


def _register(name: str, work: Callable[..., None]) -> None:
    @app.task(name=name, bind=True)
    def task(self: Any, *arguments: Any) -> None:
        request_id.set(self.request.get("request_id") or None)
        # Celery would log the error's message, which may quote a finding.
        try:
            work(_runtime(), *arguments)
        except OUTAGES as error:
            logger.warning("%s must wait for the database: %s", name, cause_of(error))
        except Exception:
            logger.exception("%s failed.", name)


for _name, _work in TASKS.items():
    _register(str(_name), _work)


@worker_init.connect
def _prepare_before_taking_work(**_: Any) -> None:
    compile_loops()
    # The collector then never walks the libraries' objects, so children keep sharing their pages.
    gc.freeze()
    gc.set_threshold(20_000)
