"""The process that sends webhooks, many at once. Any number may run.

Their table is the queue; Redis only says when to look. A pool of workers would not do: a few
receivers that hang would fill it. Here one that hangs holds only its share of the sockets.
"""

import asyncio
import logging
import signal
import socket
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from queue import SimpleQueue
from threading import Event
from typing import Any, Self, TypedDict

import aiohttp
from aiohttp.abc import AbstractResolver
from standardwebhooks.webhooks import Webhook
from yarl import URL

from weighbridge import __version__
from weighbridge.configuration import Configuration
from weighbridge.domain.shapes import to_json
from weighbridge.service import logs, webhook_addresses
from weighbridge.service.runtime import Runtime
from weighbridge.storage import outbox
from weighbridge.storage.announcements import Announcements
from weighbridge.storage.database import OUTAGES, cause_of
from weighbridge.storage.feed import DELIVERIES
from weighbridge.storage.outbox import NOT_SENT, Attempt, ClaimedDelivery
from weighbridge.workers.broker import runtime_for

# For the whole exchange, so that a receiver cannot stretch it by dripping bytes.
TIMEOUT = 15.0


class _Reply(TypedDict, total=False):
    status_code: int
    error: str
    retry_after: float


class Sender:
    """Has a session for each scheme, because the addresses that each may reach differ."""

    def __init__(
        self, configuration: Configuration, resolver: AbstractResolver | None = None
    ) -> None:
        self._allowed, tls = configuration.webhook_allow, configuration.tls()
        self._sessions = {
            scheme: aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(
                    limit=0,
                    ssl=tls,
                    resolver=resolver,
                    socket_factory=partial(self._guarded_socket, secure=scheme == "https"),
                ),
                # One receiver's cookies must not travel with another's deliveries.
                cookie_jar=aiohttp.DummyCookieJar(),
                auto_decompress=False,
            )
            for scheme in ("http", "https")
        }

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for session in self._sessions.values():
            await session.close()

    def _guarded_socket(self, target: Any, *, secure: bool) -> socket.socket:
        """Gets the very address to be connected to, so a name cannot change after its check."""
        family, kind, protocol, _, address = target
        if not webhook_addresses.is_allowed(address[0], secure=secure, allowed=self._allowed):
            raise webhook_addresses.refusal()
        return socket.socket(family, kind, protocol)

    async def send(self, delivery: ClaimedDelivery) -> Attempt:
        started_at, clock = time.time(), time.monotonic()
        try:
            outcome = _reason_not_to_send(delivery) or await self._post(delivery)
        except TimeoutError:
            outcome = {"error": f"There was no answer within {TIMEOUT:g} s."}
        except Exception as error:  # Whatever a receiver provokes, only its own delivery fails.
            outcome = {"error": _explain(error)}
        return Attempt(delivery, started_at, time.monotonic() - clock, **outcome)

    async def _post(self, delivery: ClaimedDelivery) -> _Reply:
        body = to_json(delivery.cloud_event(ids_only=delivery.payload == "ids"))
        now, url = datetime.now(UTC), URL(delivery.url)
        signatures = (
            Webhook(s).sign(delivery.public_id, now, body.decode())
            for s in delivery.signing_secrets
        )
        headers = {
            "Content-Type": "application/cloudevents+json",
            "User-Agent": f"Weighbridge/{__version__}",
            "webhook-id": delivery.public_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": " ".join(signatures),
        }
        request = self._sessions[url.scheme].post(
            url, data=body, headers=headers, allow_redirects=False
        )
        # The body of the answer is never read, however large it is.
        async with asyncio.timeout(TIMEOUT), request as response:
            status = response.status
            if 200 <= status < 300:
                return {"status_code": status}
            return {
                "status_code": status,
                "error": f"The receiver answered {status}."
                + " Redirects are not followed." * (300 <= status < 400),
                "retry_after": outbox.seconds_asked(response.headers.get("Retry-After", "")),
            }


def _reason_not_to_send(delivery: ClaimedDelivery) -> _Reply | None:
    reasons = {
        "the case is restricted to other principals": not delivery.visible,
        "the subscription is disabled": delivery.disabled_at,
        "its owner has no key or token that may read": not delivery.may_read,
    }
    why = next((why for why, holds in reasons.items() if holds), None)
    return {"error": f"{NOT_SENT}: {why}."} if why else None


def _explain(error: Exception) -> str:
    """Only our own words and the error's kind: its text could quote what the receiver sent."""
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return "The receiver's certificate is not trusted, or is for another name."
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "The receiver's name was not found."
    if isinstance(error, aiohttp.ClientConnectorError):
        refused = str(webhook_addresses.refusal())
        return refused if refused in str(error.os_error) else "The connection failed."
    return f"The exchange failed ({type(error).__name__})."


MOST_IN_FLIGHT = 2_000
_CLAIMED_AT_ONCE = 200
_LOOK_AGAIN = 0.5
_TIME_TO_FINISH = 2.0
logger = logging.getLogger(__name__)


class Courier:
    def __init__(self, runtime: Runtime, resolver: AbstractResolver | None = None) -> None:
        self._runtime, self._resolver = runtime, resolver
        self._announcements = Announcements(runtime.cache)
        self._in_flight: dict[tuple[int, str], ClaimedDelivery] = {}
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
        wait: Callable[[], list[ClaimedDelivery] | None] = partial(
            self._announcements.wait_for, [DELIVERIES], self._turn, _LOOK_AGAIN
        )
        with ThreadPoolExecutor(1) as database_thread, closing(self._announcements):
            async with Sender(self._runtime.configuration, self._resolver) as sender:
                while not self._stopping.is_set():
                    for delivery in await loop.run_in_executor(database_thread, wait) or ():
                        requests.add(request := loop.create_task(self._send(sender, delivery)))
                        request.add_done_callback(requests.discard)
                if requests:
                    await asyncio.wait(requests, timeout=_TIME_TO_FINISH)
                for request in requests:
                    request.cancel()
            await loop.run_in_executor(database_thread, self._record)

    async def _send(self, sender: Sender, delivery: ClaimedDelivery) -> None:
        attempt = await sender.send(delivery)
        outcome = "failed" if attempt.error else "delivered"
        self._runtime.histograms.observe("delivery", attempt.seconds, outcome)
        self._finished.put(attempt)
        self._announcements.tell([DELIVERIES])

    def _turn(self) -> list[ClaimedDelivery] | None:
        database, in_flight = self._runtime.database, self._in_flight
        try:
            self._record()
            if in_flight and time.monotonic() - self._renewed_at > outbox.BACKLOG.seconds / 3:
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


if __name__ == "__main__":
    configuration = Configuration.from_environment()
    logs.configure(configuration.log_level)
    courier = Courier(runtime_for(configuration))
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: courier.stop())
    asyncio.run(courier.run())
