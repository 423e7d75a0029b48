"""With this folder on PYTHONPATH, a case named `poison` kills any worker that assesses it.

One with the title `Too large` only fails.
"""

import os
import runpy
import signal
import sys
from pathlib import Path

# Python loads only the first module of this name. `make drill` times real starts, so does without.
if "PYTEST_CURRENT_TEST" in os.environ:
    runpy.run_path(str(Path(__file__).parents[2] / "startup/sitecustomize.py"))

if "weighbridge.workers.worker" in sys.orig_argv:
    from weighbridge.service import publication

    def compute(database, case, compute=publication.compute):
        if case.name == "poison":
            os.kill(os.getpid(), signal.SIGKILL)
        if case.title == "Too large":
            raise MemoryError
        return compute(database, case)

    publication.compute = compute
