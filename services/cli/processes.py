"""Each process's command line, and a supervisor that keeps them running and leaves none behind."""

import ctypes
import os
import resource
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import click

from weighbridge.configuration import Configuration
from weighbridge.workers.broker import named

_PYTHON = (sys.executable, "-m")
_CELERY = (*_PYTHON, "celery", "--quiet", "--app")
SCHEDULER = (*_CELERY, "weighbridge.workers.application", "beat")
COURIER = (*_PYTHON, "weighbridge.workers.courier")
FAKE_REDIS = (*_PYTHON, "weighbridge.cli.fake_redis")
_OPEN_FILES = 65_536


def address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def api(bind: str, grace: int) -> Sequence[str]:
    return (
        *(*_PYTHON, "gunicorn", "weighbridge.console.app:create_app()", f"--bind={bind}"),
        *("--config=python:weighbridge.cli.gunicorn_settings", f"--graceful-timeout={grace}"),
    )


def worker(configuration: Configuration, queue: str) -> Sequence[str]:
    """A pool for jobs is larger than one agency can fill: with its jobs, a model and an import."""
    jobs = configuration.jobs_per_agency
    one_agency = {"assessments": 0, "jobs": jobs + 2, "long-jobs": jobs}[queue]
    return (
        *(*_CELERY, "weighbridge.workers.worker", "worker", f"--queues={named(queue)}"),
        f"--concurrency={max(configuration.worker_processes, one_agency + 1)}",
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


_PR_SET_PDEATHSIG = 1
_LONGEST_PAUSE = 10.0
_TIME_TO_STOP = 8.0


def _end_with_parent() -> None:
    """Covers the one exit that the supervisor cannot handle itself: SIGKILL."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


@dataclass
class Child:
    name: str
    command: Sequence[str]
    inherits: Sequence[int] = ()
    process: subprocess.Popen[bytes] | None = None
    started_at: float = 0.0
    next_start: float = 0.0
    pause: float = 0.0

    def kill_group(self) -> None:
        """A master that was killed leaves its pool behind."""
        if self.process:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process = None


class Supervisor:
    def __init__(self, directory: Path, environment: Mapping[str, str]) -> None:
        self._directory, self._environment = directory, environment
        self._children: list[Child] = []

    def add(self, child: Child) -> None:
        self._children.append(child)
        self._start(child)

    def tend(self) -> None:
        """Restart any child that has died; after a longer pause each time if it keeps dying."""
        now = time.monotonic()
        for child in self._children:
            if child.process and (status := child.process.poll()) is not None:
                child.kill_group()
                was_stable = now - child.started_at > _LONGEST_PAUSE
                child.pause = 0.0 if was_stable else min(2 * child.pause + 0.25, _LONGEST_PAUSE)
                child.next_start = now + child.pause
                click.echo(f"The {child.name} ended with status {status}; restarting it.", err=True)
            if child.process is None and now >= child.next_start:
                self._start(child)

    def stop(self, last: str) -> None:
        """Stop every child; the one named `last` only once the others no longer need it."""
        for is_last in (False, True):
            group = [child for child in self._children if (child.name == last) == is_last]
            running = [child.process for child in group if child.process]
            for process in running:
                process.terminate()
            deadline = time.monotonic() + _TIME_TO_STOP
            for process in running:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(max(0, deadline - time.monotonic()))
            for child in group:
                child.kill_group()

    def _start(self, child: Child) -> None:
        child.started_at = time.monotonic()
        child.process = subprocess.Popen(
            child.command,
            cwd=self._directory,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            pass_fds=child.inherits,
            # Its own group, so that Ctrl-C reaches only the supervisor, which stops it in turn.
            start_new_session=True,
            preexec_fn=_end_with_parent,
        )
