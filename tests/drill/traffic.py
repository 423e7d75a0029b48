"""Clients that send, poll and stream, as case systems would, and receivers of webhooks."""

import asyncio
import json
from collections import Counter
from contextlib import suppress
from itertools import count

import aiohttp
from aiohttp import web

PRINCIPAL = "drill"
_BATCH = {"Content-Type": "application/cloudevents-batch+json"}
_CUT_OFF = (aiohttp.ClientError, TimeoutError)


class Case:
    """Makes up events. Each likelihood is its own run, so one counted twice would show."""

    def __init__(self, name, session, oracle, random):
        self.name, self.session, self.path = name, session, f"/v1/cases/{name}"
        self._states, self._random, self._ids, self._live = oracle.states, random, count(), []
        self._truth = {test: random.choice(oracle.states[test]) for test in oracle.tests}

    def next_event(self):
        random, name = self._random, f"e{next(self._ids)}"
        node, chance = random.choice(list(self._truth)), random.random()
        if len(self._live) > 8:
            target = self._live.pop(random.randrange(len(self._live)))
            return {"id": name, "type": "finding.retracted", "data": {"event": target}}
        if chance < 0.05:
            first, second = random.randint(1, 4) / 10, random.randint(1, 4) / 10
            prior = dict(zip(self._states["H"], (first, second, 1 - first - second), strict=True))
            return {"id": name, "type": "case.updated", "data": {"prior": prior}}
        if chance < 0.5:
            weights = {state: random.randint(1, 99) / 100 for state in self._states[node]}
            data = {"node": node, "likelihood": weights, "run": name}
        else:  # Now and then the result is another one, which may make a conflict.
            state = random.choice(self._states[node]) if chance > 0.95 else self._truth[node]
            data = {"node": node, "state": state}
        if self._live and random.random() < 0.1:
            data["supersedes"] = self._live.pop()
        self._live.append(name)
        return {"id": name, "type": "finding.recorded", "data": data}


class Traffic:
    def __init__(self, cases, record, random):
        self._cases, self._record, self._random = cases, record, random
        self.flowing, self.sent, self.unacknowledged = asyncio.Event(), 0, 0
        self.is_ending = False
        self.pushed = {}  # For each receiver and each stream: the highest version of each case.

    async def call(self, case, method, path, **options):
        """The status and the body; no status, if the connection was cut."""
        try:
            async with case.session.request(method, case.path + path, **options) as response:
                body = await response.json(content_type=None)
        except _CUT_OFF:
            self._record.counts["calls cut off"] += 1
            return None, None
        if response.status >= 300:
            self._record.counts[f"answers of {response.status}"] += 1
            may_retry = response.status in (429, 503) and "Retry-After" in response.headers
            self._record.require(may_retry, f"{method} {path} got {response.status}: {body}")
        return response.status, body

    async def post(self, case, events):
        if len(events) == 1:
            status, receipt = await self.call(case, "POST", "/events", json=events[0])
            receipts = [receipt]
        else:
            batch = [event | {"specversion": "1.0", "source": PRINCIPAL} for event in events]
            status, body = await self.call(case, "POST", "/events", json=batch, headers=_BATCH)
            receipts = status == 202 and body["items"]
        if status == 202:
            for event, receipt in zip(events, receipts, strict=True):
                self._record.acknowledge(case.name, event, receipt)
        return status

    async def deliver(self, case, events):
        """Send until acknowledged; and sometimes once more, as after a lost answer."""
        self.unacknowledged += 1
        for _ in range(1 + (self._random.random() < 0.05)):
            while await self.flowing.wait() and await self.post(case, events) != 202:
                await asyncio.sleep(0.1)
        self.unacknowledged -= 1
        self.sent += len(events)

    async def keep_sending(self):
        while await self.flowing.wait() and not self.is_ending:
            case, size = self._random.choice(self._cases), self._random.choice([1] * 19 + [5])
            await self.deliver(case, [case.next_event() for _ in range(size)])
            await asyncio.sleep(0.02)

    async def poll(self, case, *, current):
        record = self._record
        acknowledged, served = record.acknowledged[case.name], record.served[case.name]
        status, body = await self.call(
            case, "GET", "/assessment" + "?min_version=1" * (not current)
        )
        if status == 200:
            version = body["version"]
            record.require(version >= served, f"{case.name} went from {served} to {version}.")
            record.require(
                version >= acknowledged or not current,
                f"{case.name}: {version} was passed off as current after {acknowledged}.",
            )
            record.see(case.name, body)
        return status

    async def keep_polling(self):
        while await self.flowing.wait():
            await self.poll(self._random.choice(self._cases), current=self._random.random() < 0.5)
            await asyncio.sleep(0.02)

    async def keep_streaming(self, case):
        seen = self.pushed[f"the stream of {case.name}"] = Counter({case.name: 0})
        while True:
            resume = {"Last-Event-ID": str(seen[case.name])}
            with suppress(*_CUT_OFF):
                async with case.session.get(f"{case.path}/stream", headers=resume) as response:
                    async for line in response.content:
                        if line.startswith(b"data: ") and line.endswith(b"\n"):
                            shown = json.loads(line[6:])
                            is_newer = shown["version"] > seen[case.name]
                            self._record.require(is_newer, f"{case.name}'s stream went back.")
                            self._record.see(case.name, shown)
                            seen[case.name] = shown["version"]
            await asyncio.sleep(0.5)

    def receiver(self, name, cases):
        seen = self.pushed[name] = Counter({case.name: 0 for case in cases})

        async def receive(request):
            data = (await request.json())["data"]
            self._record.counts["webhooks"] += 1
            if data["case"] in seen:
                self._record.see(data["case"], data)
                seen[data["case"]] = max(seen[data["case"]], data["version"])
            return web.Response(status=204)

        return receive
