"""Rounds of traffic, a fault at a random moment, and then no client action until all is well."""

import asyncio
import re
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import AsyncExitStack, ExitStack, closing, suppress
from pathlib import Path
from random import Random

import aiohttp
from aiohttp import web
from sqlalchemy import select

from tests.drill.oracle import Oracle
from tests.drill.record import Record
from tests.drill.rig import Rig
from tests.drill.traffic import PRINCIPAL, Case, Traffic
from tests.stack.servers import postgres_server, redis_server
from tests.support import example
from weighbridge.storage import keys, tables
from weighbridge.storage.database import OUTAGES
from weighbridge.storage.events import broken_cases

AGENCIES, CASES_EACH, SENDERS, STREAMS = ("north", "south"), 20, 8, 4


class Drill:
    def __init__(self, rig, seed, say):
        self._rig, self._say, self._random = rig, say, Random(seed)
        self.record, self.recoveries = Record(), defaultdict(list)
        self._model = example("file-sharing")
        self._oracle, self._cases = Oracle(self._model), []
        self._traffic = Traffic(self._cases, self.record, Random(f"traffic {seed}"))

    async def run(self, faults, events, only):
        traffic, kinds = self._traffic, self._rig.faults()
        names = [name for name in kinds if not only or name in only]
        # Every kind comes once, in a new order, before any comes again.
        order = [name for _ in range(faults) for name in self._random.sample(names, len(names))]
        async with AsyncExitStack() as stack:
            await self._set_up(stack)
            work = [traffic.keep_sending() for _ in range(SENDERS)]
            work += [traffic.keep_polling(), *map(traffic.keep_streaming, self._cases[:STREAMS])]
            tasks = list(map(asyncio.create_task, work))
            await self._settle()
            for number, name in enumerate(order[:faults], 1):
                traffic.flowing.set()
                if number % 25 == 1:
                    await traffic.deliver(self._poison, [self._poison.next_event()])
                goal = max(events * number / faults, traffic.sent + 20)
                await _until(lambda goal=goal: traffic.sent >= goal, "Events are not accepted.")
                await asyncio.sleep(self._random.uniform(0, 0.2))
                await self._inflict(name, kinds[name])
                traffic.flowing.clear()
                seconds = await self._settle()
                self.recoveries[name].append(seconds)
                self._say(f"{number}: {name}; well after {seconds:.1f} s; {traffic.sent:,} events")

            traffic.is_ending = True
            traffic.flowing.set()
            await _until(lambda: not traffic.unacknowledged, "Events are not accepted.")
            await self._settle()
            await self._judge()
            for task in tasks:
                task.cancel()
            for outcome in await asyncio.gather(*tasks, return_exceptions=True):
                self.record.require(not isinstance(outcome, Exception), repr(outcome))
        self.record.counts["events"] = traffic.sent

    async def _set_up(self, stack):
        application, sessions = web.Application(), {}
        for agency in AGENCIES:
            key = keys.create(self._rig.runtime.database, agency, "admin", PRINCIPAL).key
            session = sessions[agency] = await stack.enter_async_context(
                aiohttp.ClientSession(self._rig.address, headers={"Authorization": f"Bearer {key}"})
            )
            names = [f"{agency}-{number}" for number in range(CASES_EACH)]
            own = [
                Case(name, session, self._oracle, Random(self._random.random())) for name in names
            ]
            self._cases += own
            application.router.add_post(f"/{agency}", self._traffic.receiver(agency, own))
        runner = web.AppRunner(application)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, "127.0.0.1", 0).start()

        async def create(session, method, path, body):
            async with session.request(
                method, path, json=body, headers={"Prefer": "wait=60"}
            ) as got:
                assert got.status == 201, await got.text()

        for agency, session in sessions.items():
            await create(session, "PUT", "/v1/models/m", self._model)
            url = f"http://127.0.0.1:{runner.addresses[0][1]}/{agency}"
            hook = {"url": url, "types": ["assessment.updated"]}
            await create(session, "POST", "/v1/subscriptions", hook)
        self._poison = Case("poison", session, self._oracle, Random(0))
        for case in (*self._cases, self._poison):
            await create(case.session, "POST", "/v1/cases", {"id": case.name, "model": "m"})

    async def _inflict(self, name, fault):
        loop, record, case = asyncio.get_running_loop(), self.record, self._cases[-1]
        lasts = self._random.choice((0.3, 0.5, 1, 1, 2, 4))

        async def meanwhile():
            event = case.next_event()
            status = await self._traffic.post(case, [event])
            if name == "Redis down":
                record.require(status == 202, f"Without Redis, an event got {status}.")
                polled = await self._traffic.poll(case, current=False)
                record.require(polled == 200, f"Without Redis, a stored result got {polled}.")
            else:
                record.require(status != 202, f"An event was acknowledged in spite of {name}.")
            await asyncio.sleep(lasts)
            self._probe = loop.create_task(self._traffic.deliver(case, [event]))

        def wait_for_meanwhile():
            asyncio.run_coroutine_threadsafe(meanwhile(), loop).result()

        await asyncio.to_thread(fault, self._random, wait_for_meanwhile)

    def _rows(self):
        with suppress(*OUTAGES), self._rig.runtime.database.read() as connection:
            return {row.name: row for row in connection.execute(select(tables.cases))}

    def _is_well(self):
        """Looks in the database itself, so that no request can be what sets things right."""
        rows = self._rows()
        return (
            rows
            and all(row.assessed_version == row.version for n, row in rows.items() if n != "poison")
            and all(
                version == rows[name].version
                for seen in self._traffic.pushed.values()
                for name, version in seen.items()
            )
        )

    async def _settle(self):
        start = time.monotonic()
        await asyncio.sleep(0.1)  # Requests that were under way end.
        await _until(self._is_well, "Cases or subscribers stayed behind.")
        seconds = time.monotonic() - start
        for case in self._cases:
            while await self._traffic.poll(case, current=True) != 200:
                assert time.monotonic() - start < 90, f"{case.name} is not served."
                await asyncio.sleep(0.1)
        return seconds

    async def _judge(self):
        await _until(lambda: self._rows()["poison"].due_at is None, "The poison is still tried.")
        _, poisoned = await self._traffic.call(self._poison, "GET", "/assessment")
        self.record.require(poisoned["status"] == "failed", "The poison is not marked as failed.")
        for case in self._cases:
            ledger, more = [], True
            while more:
                path = f"/events?limit=1000&after={len(ledger)}"
                _, page = await self._traffic.call(case, "GET", path)
                ledger, more = ledger + page["items"], page["next"]
            self.record.judge(case.name, ledger, self._oracle)
        broken = list(broken_cases(self._rig.runtime.database))
        self.record.require(not broken, f"These chains are broken: {broken}")


async def _until(holds, otherwise):
    deadline = time.monotonic() + 90
    while not holds():
        assert time.monotonic() < deadline, otherwise
        await asyncio.sleep(0.05)


def run(store, *, faults, events, seed, only=(), say=print):
    with ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        postgres = store == "postgresql" and stack.enter_context(postgres_server(durable=True))
        rig = Rig(directory, stack.enter_context(redis_server()), postgres)
        stack.enter_context(closing(rig))
        rig.start()
        drill = Drill(rig, seed, say)
        try:
            asyncio.run(drill.run(faults, events, only))
        except AssertionError as error:  # There is no point in going on.
            drill.record.violations.append(str(error))
        finally:
            lines = rig.log.read_text(errors="replace").splitlines()
            drill.complaints = Counter(
                re.sub(r',"time":.*|\d+', "", line) for line in lines if '"INFO"' not in line
            )
        return drill
