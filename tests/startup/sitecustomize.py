"""Loaded by each interpreter that a test starts, to spare it work that has been done before."""

import atexit
import gc
import os
import sys

# Imports make many objects and little garbage, and at the exit none need be collected.
gc.set_threshold(200_000)
atexit.register(gc.freeze)

if "serve" in sys.orig_argv and os.environ.get("FORK_WORKERS") and sys.platform == "linux":
    import runpy
    from pathlib import Path

    runpy.run_path(str(Path(__file__).with_name("forking.py")))
