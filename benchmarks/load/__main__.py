"""Measures each condition on every design in turn, so that a ratio comes from the same minute."""

import asyncio
import gc
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, nullcontext
from functools import partial
from statistics import mean, median, quantiles

import click
import msgspec
from tabulate import tabulate

from benchmarks.load.clients import Case, connected
from benchmarks.load.contenders import CASES, Contender, open_case, running, set_up, stock
from tests.stack.servers import Postgres, postgres_server
from tests.subjects import SHARED, Subject, load
from tests.support import EXAMPLES
from weighbridge.cli.processes import allow_many_sockets
from weighbridge.storage import assessments, keys

CLIENTS, BURST, ROUNDS = 64, 10, 3
HEADINGS = (
    *("Condition", "Events/s (plain)", "In bursts (plain)"),
    *("Alone, ms (floor)", "Median ms (floor)", "p99 ms (floor)", "Poll ms (floor)", "MB"),
)


def _cell(ours: float, theirs: float, digits: int) -> str:
    return f"{ours:,.{digits}f} ({theirs:,.{digits}f}): {ours / theirs:.1f}x"


class Contest:
    def __init__(self, ours: Contender, plain: Contender, floor: Contender, seconds: float) -> None:
        self.ours, self.plain, self.floor, self._seconds = ours, plain, floor, seconds

    async def warm_up(self) -> None:
        """Also checks that both designs work out the same numbers."""
        ours, plain = [
            msgspec.json.decode(await each.clients.result_of())["assessment"]
            for each in (self.ours, self.plain)
        ]
        gains = {entry["test"]: entry["score"] for entry in ours["ranking"]}
        assert gains.keys() == plain["gains"].keys()
        assert all(abs(gain - plain["gains"][test]) < 1e-9 for test, gain in gains.items())
        for each in (self.plain, self.floor, self.ours):
            await each.clients.events_a_second(CLIENTS, 2 * self._seconds)

    async def _rates(self, clients: int, burst: int = 1) -> list[float]:
        """Ours and the plain design's. Short turns keep a noisy machine from favouring either."""
        turns = [
            [
                await each.clients.events_a_second(clients, self._seconds, burst)
                for each in (self.ours, self.plain)
            ]
            for _ in range(ROUNDS)
        ]
        return [mean(own) for own in zip(*turns, strict=True)]

    async def row(self, condition: str, only: Case | None = None) -> list[str]:
        """With `only`, our latency and poll are of that case alone."""
        seconds, ours = self._seconds, self.ours.clients
        peak, plain = map(max, *[await self._rates(clients) for clients in (CLIENTS // 8, CLIENTS)])
        bursts, plain_bursts = await self._rates(CLIENTS // 8, BURST)
        polled = only or ours.cases[0]
        self.floor.runtime.cache.set("polled", await ours.result_of(polled), 600)
        alone: list[list[float]] = [[], []]
        waits: list[list[float]] = [[], []]
        polls: list[list[float]] = [[], []]
        for _ in range(ROUNDS):
            for at, clients in enumerate((ours, self.floor.clients)):
                work = partial(clients.result_of, only if clients is ours else None)
                alone[at] += await clients.in_turn(work, 100)
                waits[at] += await clients.latencies(work, peak / 2, seconds)
        await asyncio.sleep(assessments.CACHED_AFTER)
        for _ in range(ROUNDS):
            for at, clients in enumerate((ours, self.floor.clients)):
                case = polled if clients is ours else clients.cases[0]
                poll = partial(clients.call, "GET", f"{case.path}/assessment")
                polls[at] += await clients.in_turn(poll, 500)
        row = [
            condition,
            *(_cell(peak, plain, 0), _cell(bursts, plain_bursts, 0)),
            _cell(*(1e3 * median(each) for each in alone), digits=1),
            _cell(*(1e3 * median(each) for each in waits), digits=1),
            _cell(*(1e3 * quantiles(each, n=100)[-1] for each in waits), digits=1),
            _cell(*(1e3 * median(each) for each in polls), digits=2),
            f"{self.ours.megabytes():,.0f}",
        ]
        print(*row, sep=" | ", file=sys.stderr)
        return row


async def _beside_a_flood(ours: Contender, subject: Subject) -> str:
    """One agency sends batches over all its cases as fast as it can, with no rate limit."""
    key = keys.create(ours.runtime.database, "quiet", "admin").key

    async def flood() -> None:
        while True:
            await ours.clients.post_batch(ours.clients.cases)

    async with connected(ours.clients.address, key, [Case("own", subject)]) as quiet:
        await set_up(quiet, subject)
        floods = [asyncio.create_task(flood()) for _ in range(4)]
        await asyncio.sleep(2)
        theirs = await ours.clients.in_turn(ours.clients.result_of, 5)
        waits = await quiet.latencies(quiet.result_of, 10, 5)
        for each in floods:
            each.cancel()
    return (
        f"In a flood, its own agency waits {1e3 * median(theirs):,.0f} ms for a result. Another "
        f"waits {1e3 * median(waits):,.0f} ms, and {1e3 * max(waits):,.0f} ms at most."
    )


async def _rows(
    subject: Subject, postgres: Postgres | None, seconds: float, *, every_condition: bool
) -> AsyncIterator[list[str]]:
    async with AsyncExitStack() as stack:
        ours, plain, floor = [
            await stack.enter_async_context(running(design, subject, postgres))
            for design in ("ours", "plain", "floor")
        ]
        contest, clients = Contest(ours, plain, floor, seconds), ours.clients
        await contest.warm_up()
        gc.freeze()
        yield await contest.row(f"{subject.name}, {CASES:,} cases")
        print(f"On {subject.name}, an assessed event stores {ours.kilobytes_an_event():.0f} kB.")
        if not every_condition:
            return

        for in_two_calls in (True, False):
            for each in (ours, plain, floor):
                each.clients.in_two_calls = in_two_calls
            if in_two_calls:
                yield await contest.row("Asking for the result in a second call")

        async with clients.streaming([f"{case.path}/stream" for case in clients.cases] * 2):
            yield await contest.row("With two streams on each case")

        await open_case(clients, long := Case("long", subject), subject)
        for _ in range(10):
            await clients.post_batch([long] * 1_000)
        await asyncio.gather(*(clients.result_of(long) for _ in range(CLIENTS)))
        yield await contest.row("One case of 10,000 events", long)

        await asyncio.to_thread(stock, ours.runtime.database, 99)
        yield await contest.row(f"{100 * CASES:,} stored cases")
        print(await _beside_a_flood(ours, subject))


@click.command()
@click.option("--store", "stores", multiple=True, type=click.Choice(("sqlite", "postgresql")))
@click.option("--seconds", default=1.5, help="How long each turn lasts.")
@click.option("--quick", is_flag=True, help="Only file-sharing, with no further conditions.")
def main(stores: tuple[str, ...], seconds: float, quick: bool) -> None:
    async def measure(postgres: Postgres | None) -> list[list[str]]:
        sharing = load(EXAMPLES / "file-sharing.json")
        subjects = [] if quick else [load(SHARED / "networks/bnlearn/hepar2.bif", "gallstones")]
        return [
            row
            for subject in (*subjects, sharing)
            async for row in _rows(
                subject, postgres, seconds, every_condition=subject is sharing and not quick
            )
        ]

    allow_many_sockets()
    for store in stores or ("sqlite", "postgresql"):
        with postgres_server(durable=True) if store == "postgresql" else nullcontext() as postgres:
            rows = asyncio.run(measure(postgres))
        print(f"\n{store}\n\n{tabulate(rows, HEADINGS, 'github', disable_numparse=True)}")


if __name__ == "__main__":
    main()
