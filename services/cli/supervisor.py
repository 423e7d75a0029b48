"""Keeps a few child processes running, and leaves none behind."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import click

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
