"""How the loops are compiled and where their machine code is kept."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# The loops allocate nothing, so they can do without reference counts.
OPTIONS: Any = {"error_model": "numpy", "_nrt": False}

_SOURCES = hashlib.sha256(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
).hexdigest()[:12]


def loop(function: Function) -> Function:
    """Compile a function that only other compiled functions call."""
    options = {**OPTIONS, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(**options)(function))


def entry_point(function: Function) -> Function:
    """Compile a function that Python calls, and keep its machine code on disk."""
    # Numba notices a change only in the function's own file, not in those that it calls.
    function.__qualname__ += f"_{_SOURCES}"
    try:
        return cast(Function, numba.njit(cache=True, **OPTIONS)(function))
    except RuntimeError:  # Neither the install nor the user's cache directory is writable.
        return cast(Function, numba.njit(**OPTIONS)(function))
