"""The directory that holds the SQLite file and the Redis socket."""

import stat
from pathlib import Path

from services.errors import InputError


def make_private(directory: Path) -> None:
    """Create the directory if need be, and let only its owner in."""
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    mode = directory.stat().st_mode
    if mode & stat.S_ISVTX:
        raise InputError(f"{directory} is shared by all users. Name a directory inside it instead.")
    if mode & (stat.S_IRWXG | stat.S_IRWXO):
        directory.chmod(0o700)
