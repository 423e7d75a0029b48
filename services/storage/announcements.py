"""Telling other processes that something has happened, and waiting to hear of it.

Each process has one Redis subscriber, fanned out in memory.
"""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from threading import Event, Lock, Thread
from typing import TypeVar

from redis import RedisError

from weighbridge.storage.cache import PREFIX, Cache

Heard = TypeVar("Heard")
_CHANNEL = f"{PREFIX}news"
# An announcement can be lost, so a waiter also looks for itself this often.
LOOK_AGAIN = 2.0


class Announcements:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._waiters: dict[str, set[Event]] = {}
        self._listener: Thread | None = None
        self._lock, self._closed = Lock(), Event()

    def announce(self, *topics: str) -> None:
        self._cache.attempt(self._cache.redis.publish, _CHANNEL, "\n".join(topics))

    def wait_for(
        self,
        topics: Sequence[str],
        look: Callable[[], Heard | None],
        seconds: float,
        look_again: float = LOOK_AGAIN,
    ) -> Heard | None:
        """Call `look` now and at each piece of news, until it finds something or time runs out."""
        if seconds <= 0:
            return look()
        if self._listener is None:
            self._listener = Thread(target=self._listen, daemon=True)
            self._listener.start()
        deadline, heard = time.monotonic() + seconds, Event()
        # Listening before looking means that news between the two is not missed.
        with self._lock:
            for topic in topics:
                self._waiters.setdefault(topic, set()).add(heard)
        try:
            while (found := look()) is None and (left := deadline - time.monotonic()) > 0:
                if self.is_closed:
                    break
                heard.wait(min(left, look_again))
                heard.clear()
            return found
        finally:
            with self._lock:
                for topic in topics:
                    self._waiters[topic].discard(heard)
                    if not self._waiters[topic]:
                        del self._waiters[topic]

    @property
    def is_closed(self) -> bool:
        return self._closed.is_set()

    def close(self) -> None:
        """End every wait, now and from now on."""
        self._closed.set()
        self.tell(list(self._waiters))

    def _listen(self) -> None:
        while not self._closed.is_set():
            with suppress(RedisError), self._cache.redis.pubsub() as subscriber:
                subscriber.subscribe(_CHANNEL)
                while not self._closed.is_set():
                    if message := subscriber.get_message(timeout=1):
                        # On subscribing, anything may have been missed.
                        is_news = message["type"] == "message"
                        self.tell(
                            message["data"].decode().split("\n") if is_news else list(self._waiters)
                        )
            self._closed.wait(0.5)

    def tell(self, topics: Iterable[str]) -> None:
        """Wake this process's waiters."""
        for topic in topics:
            for waiter in list(self._waiters.get(topic, ())):
                waiter.set()
