"""Long work reports the share of itself that is done. The callback may raise, to cancel it."""

from collections.abc import Callable

Progress = Callable[[float], None]


def unwatched(done: float) -> None:
    pass
