"""Has `serve` fork its workers, scheduler and courier, which would each import what it already has.

They are still its children, with their own command line, environment, signals and files.
The tests of restarting, of an installed copy and of a deployment start them afresh all the same.
"""

import ctypes
import gc
import importlib
import multiprocessing.util
import os
import runpy
import signal
import subprocess
import sys
import traceback
from pathlib import Path

# None of these may read a setting, start a thread or open a connection as it is imported.
PRELOADED = (
    *(
        "weighbridge.workers.tasks",
        "celery.bin.celery",
        "celery.apps.worker",
        "celery.concurrency.prefork",
    ),
    *("celery.worker.consumer", "kombu.transport.redis"),
)


class Popen(subprocess.Popen):
    def __init__(self, command, *arguments, **options):
        is_module = tuple(command[:2]) == (sys.executable, "-m")
        # gunicorn is left out, because gevent must patch the libraries before they are imported.
        if is_module and command[2].endswith(("celery", "courier")):
            for name in PRELOADED:
                importlib.import_module(name)
            gc.freeze()
            prepare, environment = options["preexec_fn"], dict(options["env"])

            def instead_of_exec():
                prepare()
                _become(list(command), environment)

            options["preexec_fn"] = instead_of_exec
        super().__init__(command, *arguments, **options)


def _become(command, environment):
    status = 0
    try:
        _show_as(" ".join(command[2:]))
        os.closerange(3, os.sysconf("SC_OPEN_MAX"))
        os.environ.clear()
        os.environ.update(environment)
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_IGN)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        gc.enable()
        sys.orig_argv, sys.argv = command, command[2:]
        importlib.reload(sys.modules["sitecustomize"])  # The drill's looks at the command line.
        runpy.run_module(command[2], run_name="__main__", alter_sys=True)
    except SystemExit as end:
        status = end.code if isinstance(end.code, int) else int(end.code is not None)
    except BaseException:
        traceback.print_exc()
        status = 1
    finally:
        # The pool's temporary folder is removed. The other exit handlers are the parent's.
        multiprocessing.util._exit_function()
        os._exit(status)


def _show_as(title):
    """Tests find a child by its command line, so the parent's is overwritten where it lies."""
    start, end = map(int, Path("/proc/self/stat").read_text().rpartition(")")[2].split()[45:47])
    room = end - start
    ctypes.memmove(start, title.encode()[: room - 1].ljust(room, b"\0"), room)


subprocess.Popen = Popen
