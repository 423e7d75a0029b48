"""Savings in how the tests run. None changes what they check."""

import gc
import os
import tempfile
from functools import cache, partial
from pathlib import Path

from sqlalchemy import Engine
from werkzeug.routing import Rule

STARTUP = Path(__file__).with_name("startup")


def _scratch():
    """In memory if there is room, and if programs may run from there."""
    memory = "/dev/shm"
    if os.access(memory, os.W_OK):
        found = os.statvfs(memory)
        if found.f_bavail * found.f_frsize > 2**31 and not found.f_flag & os.ST_NOEXEC:
            return memory
    return "/tmp"


# Its path is short enough for a socket, and any user can reach it.
SCRATCH = _scratch()


def _compile_url_builders_on_first_use():
    """Compiling them is most of the cost of making an application, and few are ever called."""
    compile_builder = Rule._compile_builder

    def postpone(rule, append_unknown=True):
        builder = cache(partial(compile_builder, rule, append_unknown))
        return lambda *arguments, **values: builder()(*arguments, **values)

    Rule._compile_builder = postpone


class _Statements(dict):
    """SQLAlchemy's keys begin with the dialect object, of which each engine has its own."""

    def get(self, key):
        return super().get((key[0].name, *key[1:]))

    def __setitem__(self, key, compiled):
        super().__setitem__((key[0].name, *key[1:]), compiled)


_STATEMENTS = _Statements()


def share_compiled_statements(database):
    for engine in vars(database).values():
        if isinstance(engine, Engine):
            engine.update_execution_options(compiled_cache=_STATEMENTS)


def apply():
    gc.set_threshold(50_000)
    _compile_url_builders_on_first_use()
    if SCRATCH != "/tmp":
        os.environ.setdefault("TMPDIR", SCRATCH)
        tempfile.tempdir = None  # It is looked up again.
    os.environ["FORK_WORKERS"] = "1"
    paths = (str(STARTUP), os.environ.get("PYTHONPATH"))
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
