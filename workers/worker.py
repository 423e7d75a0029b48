"""A worker: `celery -A workers.worker worker --queues QUEUE`."""

from collections.abc import Callable
from functools import cache
from typing import Any

from celery.signals import worker_init

from services.reasoning.engine.propagator import compile_loops
from services.runtime import Runtime
from services.settings import Settings
from services.storage.queue import create_celery
from workers.tasks import TASKS

settings = Settings.from_environment()
app = create_celery(settings.redis_url)


@cache
def _runtime() -> Runtime:
    """Made at a pool child's first task, so that no connection crosses a fork."""
    return Runtime.from_settings(settings)


def _register(name: str, work: Callable[..., None]) -> None:
    @app.task(name=name)
    def task(*arguments: Any) -> None:
        work(_runtime(), *arguments)


for _name, _work in TASKS.items():
    _register(_name, _work)


@worker_init.connect
def _compile_before_taking_work(**_: Any) -> None:
    compile_loops()
