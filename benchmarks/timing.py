"""Timing a function or a command, the same way for every contender."""

import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

PEER_MEMORY = 12 * 2**30


def seconds_each(work: Callable[[Any], Any], inputs: Sequence[Any], enough: float = 0.5) -> float:
    """The mean time for an input, in the fastest of as many passes as fit in `enough` seconds."""
    passes: list[float] = []
    while sum(passes) < enough:
        start = time.perf_counter()
        for each in inputs:
            work(each)
        passes.append(time.perf_counter() - start)
    return min(passes) / len(inputs)


def apart(work: Callable[[], Any]) -> Any:
    """Run in a child process with bounded memory. Return None if it fails or its alarm goes off."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def run() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (PEER_MEMORY, PEER_MEMORY))
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        sender.send(work())

    child = context.Process(target=run)
    child.start()
    sender.close()
    try:
        return receiver.recv()
    except EOFError:
        return None
    finally:
        child.join()


def give_up_after(seconds: float) -> None:
    """End this process then, even inside a peer's compiled code. 0 calls that off."""
    signal.setitimer(signal.ITIMER_REAL, seconds)


class Run(NamedTuple):
    seconds: float
    megabytes: float
    status: int
    error: str


def run_command(*command: object, output: Path = Path(os.devnull)) -> Run:
    # A child's peak memory starts from its parent's, so a small process in between reads it.
    measure = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "status = subprocess.call(sys.argv[2:], stdout=open(sys.argv[1], 'wb'));"
        "peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss;"
        "print(time.perf_counter() - start, peak, status)"
    )
    done = subprocess.run(
        [sys.executable, "-S", "-c", measure, *map(str, (output, *command))],
        capture_output=True,
        text=True,
        check=True,
    )
    seconds, kilobytes, status = done.stdout.split()
    return Run(float(seconds), int(kilobytes) / 1024, int(status), done.stderr.strip())
