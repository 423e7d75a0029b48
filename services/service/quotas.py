"""Each agency's share of one API process, so that a busy agency cannot crowd out another."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from weighbridge.errors import BusyError

# A quiet agency saves up this many seconds of its rate.
BURST_SECONDS = 4
MOST_WAITING = 4_000
MOST_WRITING = 200


class Quotas:
    def __init__(self, rate: int) -> None:
        self._rate = rate
        # When each agency's spending so far will have been earned.
        self._paid_up_at: dict[str, float] = {}
        self._under_way = Counter[tuple[str, str]]()

    def spend(self, agency: str) -> None:
        """Admit a request, unless the agency is past its rate."""
        debt = self._paid_up_at.get(agency, 0) - monotonic() - BURST_SECONDS
        if debt >= 0:
            limit = f"{self._rate:,} requests or events a second"
            raise BusyError(f"Your agency is past its limit of {limit}.", max(debt, 1))
        self.charge(agency, 1)

    def charge(self, agency: str, events: int) -> None:
        """An admitted batch is never cut short. It is the next request that waits."""
        start = max(self._paid_up_at.get(agency, 0), monotonic())
        self._paid_up_at[agency] = start + events / self._rate

    @contextmanager
    def waiting(self, agency: str) -> Iterator[None]:
        if self._under_way[agency, "waiting"] >= MOST_WAITING:
            raise BusyError(f"Your agency has {MOST_WAITING:,} streams or held requests open.", 5)
        yield from self._counted(agency, "waiting")

    @contextmanager
    def writing(self, agency: str) -> Iterator[None]:
        if self._under_way[agency, "writing"] >= MOST_WRITING:
            raise BusyError("The database is behind with your agency's events.", status=503)
        yield from self._counted(agency, "writing")

    def _counted(self, agency: str, kind: str) -> Iterator[None]:
        self._under_way[agency, kind] += 1
        try:
            yield
        finally:
            self._under_way[agency, kind] -= 1
