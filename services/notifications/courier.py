"""Sends deliveries, many at once. Their table is the queue; Redis only says when to look.

A pool of workers would not do: a few receivers that hang would fill it. Here a receiver that
hangs holds only sockets, and no more than its share of those.
"""

import asyncio
import logging
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from queue import SimpleQueue
from threading import Event

from aiohttp.abc import AbstractResolver

from services.notifications import outbox
from services.notifications.feed import DELIVERIES
from services.notifications.sending import Sender
from services.runtime import Runtime
from services.storage.database import OUTAGES, Row, cause_of
from services.storage.news import News

MOST_IN_FLIGHT = 2_000
_CLAIMED_AT_ONCE = 200
_LOOK_AGAIN = 0.5
_TIME_TO_FINISH = 2.0
logger = logging.getLogger(__name__)


class Courier:
    def __init__(self, runtime: Runtime, resolver: AbstractResolver | None = None) -> None:
        self._runtime, self._resolver = runtime, resolver
        self._news = News(runtime.cache.redis)
        self._in_flight: dict[tuple[int, str], Row] = {}
        self._finished: SimpleQueue[outbox.Attempt] = SimpleQueue()
        self._renewed_at = 0.0
        self._stopping = Event()

    def stop(self) -> None:
        self._stopping.set()

    async def run(self) -> None:
        """Run until stopped. A request that is cut short is sent again later."""
        loop, requests = asyncio.get_running_loop(), set()
        # Names are looked up in these threads; a slow name server must not use them all.
        loop.set_default_executor(ThreadPoolExecutor(256))
        wait = partial(self._news.wait_for, [DELIVERIES], self._turn, _LOOK_AGAIN)
        with ThreadPoolExecutor(1) as database_thread, closing(self._news):
            async with Sender(self._runtime.settings, self._resolver) as sender:
                while not self._stopping.is_set():
                    for delivery in await loop.run_in_executor(database_thread, wait) or ():
                        requests.add(request := loop.create_task(self._send(sender, delivery)))
                        request.add_done_callback(requests.discard)
                if requests:
                    await asyncio.wait(requests, timeout=_TIME_TO_FINISH)
                for request in requests:
                    request.cancel()
            await loop.run_in_executor(database_thread, self._record)

    async def _send(self, sender: Sender, delivery: Row) -> None:
        attempt = await sender.send(delivery)
        outcome = "failed" if attempt.error else "delivered"
        self._runtime.tally.observe("delivery", attempt.seconds, outcome)
        self._finished.put(attempt)
        self._news.tell([DELIVERIES])

    def _turn(self) -> list[Row] | None:
        database, in_flight = self._runtime.database, self._in_flight
        try:
            self._record()
            if in_flight and time.monotonic() - self._renewed_at > outbox.LEASE / 3:
                outbox.renew(database, in_flight.values())
                self._renewed_at = time.monotonic()
            room = min(_CLAIMED_AT_ONCE, MOST_IN_FLIGHT - len(in_flight))
            claimed = outbox.claim(database, in_flight.values(), room)
        except OUTAGES as error:
            logger.warning("The database is not available: %s", cause_of(error))
            return None
        in_flight.update({(each.id, each.lease): each for each in claimed})
        return claimed or None

    def _record(self) -> None:
        """If this fails the leases run out, and those deliveries are sent again."""
        finished = [self._finished.get() for _ in range(self._finished.qsize())]
        for attempt in finished:
            del self._in_flight[attempt.delivery.id, attempt.delivery.lease]
        if finished:
            outbox.record(self._runtime.database, finished)
