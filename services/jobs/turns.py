"""An agency runs a few jobs at once. The rest wait in its own line, not in the workers' queue."""

import time
from functools import partial

from services.errors import BusyError
from services.runtime import Runtime
from services.storage.queue import RUN_JOB, RUN_LONG_JOB

# A job or a turn that no worker has touched for this long is taken to be lost.
SILENCE = 10
MOST_WAITING = 1_000


class Turns:
    """One agency's turns on one queue. Each is a key that holds the token of its job."""

    def __init__(self, runtime: Runtime, agency: str, long: bool) -> None:
        self._cache, self._count = runtime.cache, runtime.settings.jobs_per_agency
        self._wake = partial(runtime.wake, RUN_LONG_JOB if long else RUN_JOB, agency, long)
        self._line = f"line:{long:d}:{agency}"

    def check_room(self) -> None:
        if self._cache.line_length(self._line) >= MOST_WAITING:
            raise BusyError(f"Your agency has {MOST_WAITING:,} jobs waiting.", SILENCE)

    def join(self, token: str) -> None:
        self._cache.join_line(self._line, token, time.time())
        self._hand_out()

    def keep(self, turn: str, token: str) -> bool:
        """Renew a turn, unless it lapsed and went to another job."""
        holder = self._cache.get(turn)
        mine = holder in (None, token.encode())
        return mine and self._cache.set(turn, token.encode(), SILENCE, if_absent=holder is None)

    def give_up(self, turn: str, token: str) -> None:
        if self._cache.get(turn) == token.encode():
            self._cache.delete(turn)
        self._hand_out()

    def _hand_out(self) -> None:
        """Joining and giving up both end here, so whichever comes second sees the other."""
        cache = self._cache
        for number in range(self._count):
            turn = f"turn:{number}:{self._line}"
            while cache.line_length(self._line) and cache.set(turn, b"", SILENCE, if_absent=True):
                if token := cache.leave_line(self._line):
                    cache.set(turn, token.encode(), SILENCE)
                    self._wake(token, turn)
                    break
                cache.delete(turn)
