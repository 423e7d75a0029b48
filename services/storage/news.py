"""Waiting for news: one Redis subscriber for each process, fanned out in memory."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from threading import Event, Lock, Thread
from typing import TypeVar

from redis import Redis, RedisError

from services.storage.cache import NEWS

Result = TypeVar("Result")
# News can be lost, so a waiter also looks for itself this often.
LOOK_AGAIN = 2.0


class News:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._waiters: dict[str, set[Event]] = {}
        self._listener: Thread | None = None
        self._lock, self._closed = Lock(), Event()

    def wait_for(
        self,
        topics: Sequence[str],
        look: Callable[[], Result | None],
        seconds: float,
        look_again: float = LOOK_AGAIN,
    ) -> Result | None:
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
            with suppress(RedisError), self._redis.pubsub() as subscriber:
                subscriber.subscribe(NEWS)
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
