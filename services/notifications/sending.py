"""One signed request to one receiver."""

import asyncio
import socket
import time
from datetime import UTC, datetime
from functools import partial
from typing import Any, Self

import aiohttp
import orjson
from aiohttp.abc import AbstractResolver
from standardwebhooks.webhooks import Webhook
from yarl import URL

from services import __version__
from services.notifications import addresses, retries
from services.notifications.changes import cloud_event
from services.notifications.outbox import NOT_SENT, Attempt
from services.notifications.subscriptions import signing_secrets
from services.settings import Settings
from services.storage.database import Row

# For the whole exchange, so that a receiver cannot stretch it by dripping bytes.
TIMEOUT = 15.0


class Sender:
    """Has a session for each scheme, because the addresses that each may reach differ."""

    def __init__(self, settings: Settings, resolver: AbstractResolver | None = None) -> None:
        self._allowed, tls = settings.webhook_allow, settings.tls()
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
        if not addresses.is_allowed(address[0], secure=secure, allowed=self._allowed):
            raise addresses.refusal()
        return socket.socket(family, kind, protocol)

    async def send(self, delivery: Row) -> Attempt:
        started_at, clock = time.time(), time.monotonic()
        try:
            outcome = _reason_not_to_send(delivery) or await self._post(delivery)
        except TimeoutError:
            outcome = {"error": f"There was no answer within {TIMEOUT:g} s."}
        except Exception as error:  # Whatever a receiver provokes, only its own delivery fails.
            outcome = {"error": _explain(error)}
        return Attempt(delivery, started_at, time.monotonic() - clock, **outcome)

    async def _post(self, delivery: Row) -> dict[str, Any]:
        body = orjson.dumps(cloud_event(delivery, ids_only=delivery.payload == "ids"))
        now, url = datetime.now(UTC), URL(delivery.url)
        signatures = (
            Webhook(s).sign(delivery.public_id, now, body.decode())
            for s in signing_secrets(delivery)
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
                "retry_after": retries.seconds_asked(response.headers.get("Retry-After", "")),
            }


def _reason_not_to_send(delivery: Row) -> dict[str, Any] | None:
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
        refused = str(addresses.refusal())
        return refused if refused in str(error.os_error) else "The connection failed."
    return f"The exchange failed ({type(error).__name__})."
