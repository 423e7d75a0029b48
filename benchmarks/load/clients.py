"""The clients, which treat every design alike."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from itertools import count, cycle
from random import Random
from typing import Any

import aiohttp
import msgspec

from tests import generated
from tests.subjects import Subject

BATCH = {"Content-Type": "application/cloudevents-batch+json"}
_ids = count()
_WITH_RESULT = {"Prefer": "return=representation, wait=60"}


class Case:
    """Its findings come from one world of the model, and go round half of the tests."""

    def __init__(self, name: str, subject: Subject) -> None:
        random = Random(name)
        world = generated.sample(subject.model, random)
        tests = random.sample(subject.tests, len(subject.tests) // 2)
        self.name, self.path = name, f"/v1/cases/{name}"
        self._findings = cycle([{"node": test, "state": world[test]} for test in tests])

    def next_event(self) -> dict[str, Any]:
        return {"id": f"e{next(_ids)}", "type": "finding.recorded", "data": next(self._findings)}


class Clients:
    def __init__(self, session: aiohttp.ClientSession, address: str, cases: Sequence[Case]) -> None:
        self.session, self.cases, self._turn = session, cases, cycle(cases)
        self.address, self.in_two_calls = address, False

    async def call(self, method: str, path: str, body: Any = None, **options: Any) -> bytes:
        data = body if isinstance(body, bytes | None) else msgspec.json.encode(body)
        async with self.session.request(method, path, data=data, **options) as response:
            content = await response.read()
            assert response.status == 200 or (response.ok and method != "GET"), content
            return content

    async def result_of(self, case: Case | None = None, burst: int = 1) -> bytes:
        """Post some events, then wait for the assessment that covers the last."""
        case = case or next(self._turn)
        path = f"{case.path}/events"
        for _ in range(burst - 1):
            await self.call("POST", path, case.next_event())
        if self.in_two_calls:
            version = msgspec.json.decode(await self.call("POST", path, case.next_event()))[
                "version"
            ]
            return await self.call("GET", f"{case.path}/assessment?min_version={version}")
        answer = await self.call("POST", path, case.next_event(), headers=_WITH_RESULT)
        assert b'"assessment":' in answer
        return answer

    async def post_batch(self, cases: Sequence[Case]) -> None:
        cloud = {"specversion": "1.0", "source": "s"}
        events = [case.next_event() | cloud | {"subject": case.name} for case in cases]
        await self.call("POST", "/v1/events", events, headers=BATCH)

    async def events_a_second(self, clients: int, seconds: float, burst: int = 1) -> float:
        start, done = time.perf_counter(), 0

        async def client() -> None:
            nonlocal done
            while time.perf_counter() - start < seconds:
                await self.result_of(burst=burst)
                done += burst

        await asyncio.gather(*(client() for _ in range(clients)))
        return done / (time.perf_counter() - start)

    async def latencies(
        self, work: Callable[[], Awaitable[Any]], rate: float, seconds: float
    ) -> list[float]:
        """Events arrive at random, whether or not earlier ones have been answered."""
        random, end, started = Random(0), time.perf_counter() + seconds, []
        due = time.perf_counter()
        while (due := due + random.expovariate(rate)) < end:
            await asyncio.sleep(due - time.perf_counter())
            started.append(asyncio.create_task(_timed(work, time.perf_counter())))
        return await asyncio.gather(*started)

    async def in_turn(self, work: Callable[[], Awaitable[Any]], times: int) -> list[float]:
        return [await _timed(work, time.perf_counter()) for _ in range(times)]

    @asynccontextmanager
    async def streaming(self, paths: Sequence[str]) -> AsyncIterator[None]:
        async def read(response: aiohttp.ClientResponse) -> None:
            async for _ in response.content.iter_any():
                pass

        responses = [await self.session.get(path) for path in paths]
        assert {response.status for response in responses} == {200}
        readers = [asyncio.create_task(read(response)) for response in responses]
        yield
        assert not any(reader.done() for reader in readers), "A stream ended."
        for reader, response in zip(readers, responses, strict=True):
            reader.cancel()
            response.close()


async def _timed(work: Callable[[], Awaitable[Any]], start: float) -> float:
    await work()
    return time.perf_counter() - start


@asynccontextmanager
async def connected(address: str, key: str, cases: Sequence[Case]) -> AsyncIterator[Clients]:
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    async with aiohttp.ClientSession(
        address,
        headers={**headers, "Prefer": "wait=60"},
        connector=aiohttp.TCPConnector(limit=0),
        timeout=aiohttp.ClientTimeout(total=None),
    ) as session:
        yield Clients(session, address, cases)
