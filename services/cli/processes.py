"""The command line of each process, whether `serve` runs it or a deployment does."""

import os
import resource
import sys
from collections.abc import Sequence
from typing import NoReturn

from services.settings import Settings
from services.storage.queue import named

_PYTHON = (sys.executable, "-m")
_CELERY = (*_PYTHON, "celery", "--quiet", "--app")
SCHEDULER = (*_CELERY, "workers.application", "beat")
COURIER = (*_PYTHON, "workers.courier")
FAKE_REDIS = (*_PYTHON, "services.cli.fake_redis")
_OPEN_FILES = 65_536


def address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def api(bind: str, grace: int) -> Sequence[str]:
    return (
        *(*_PYTHON, "gunicorn", "services.console.app:create_app()", f"--bind={bind}"),
        *("--config=python:services.cli.gunicorn_settings", f"--graceful-timeout={grace}"),
    )


def worker(settings: Settings, queue: str) -> Sequence[str]:
    """A pool for jobs is larger than one agency can fill: with its jobs, a model and an import."""
    jobs = settings.jobs_per_agency
    one_agency = {"assessments": 0, "jobs": jobs + 2, "long-jobs": jobs}[queue]
    return (
        *(*_CELERY, "workers.worker", "worker", f"--queues={named(queue)}"),
        f"--concurrency={max(settings.worker_processes, one_agency + 1)}",
        # A message that is fetched early cannot go to another worker that falls idle.
        *(f"--prefetch-multiplier={1 if one_agency else 4}", f"--hostname={queue}@%h"),
        *("--without-gossip", "--without-mingle", "--without-heartbeat"),
    )


def allow_many_sockets() -> None:
    """Each stream and each webhook is a socket, and the usual soft limit is 1,024 open files."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = min(_OPEN_FILES, hard) if hard > 0 else _OPEN_FILES
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def become(command: Sequence[str]) -> NoReturn:
    """Replace this process, so that the service manager's signals reach the real one."""
    os.umask(0o077)
    allow_many_sockets()
    os.execv(command[0], list(command))
