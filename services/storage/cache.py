"""Redis as a cache, and as the place where metrics are summed. It is never the truth."""

import logging
import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from threading import Lock, Timer
from typing import Any

import msgspec
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from weighbridge.domain.shapes import to_json

PREFIX = "weighbridge:"
_REST_AFTER_FAILURE = 1.0
logger = logging.getLogger(__name__)


def connect(url: str) -> Redis:
    # One retry replaces a connection that a restart has closed, and costs little if Redis is down.
    return Redis.from_url(
        url, socket_timeout=0.5, socket_connect_timeout=0.5, retry=Retry(NoBackoff(), 1)
    )


class Cache:
    """When Redis fails, every call here is a quick miss."""

    def __init__(self, redis: Redis) -> None:
        self.redis = redis
        self._resting_until = 0.0

    def get(self, key: str) -> bytes | None:
        value: bytes | None = self.attempt(self.redis.get, PREFIX + key)
        return value

    def set(self, key: str, value: bytes, seconds: int) -> bool:
        return bool(self.attempt(self.redis.set, PREFIX + key, value, ex=seconds))

    def delete(self, *keys: str) -> None:
        self.attempt(self.redis.delete, *(PREFIX + key for key in keys))

    def keys_like(self, pattern: str) -> list[str]:
        """Unlike the other calls, this and `purge` raise if Redis fails."""
        return [
            key.decode().removeprefix(PREFIX)
            for key in self.redis.scan_iter(PREFIX + pattern, 10_000)
        ]

    def purge(self, keys: Sequence[str]) -> None:
        if keys:
            self.redis.delete(*(PREFIX + key for key in keys))

    def is_up(self) -> bool:
        return bool(self.attempt(self.redis.ping))

    def attempt(self, command: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        if time.monotonic() < self._resting_until:
            return None
        try:
            return command(*arguments, **options)
        except RedisError as error:
            logger.warning("Redis is not answering: %s", type(error).__name__)
            self._resting_until = time.monotonic() + _REST_AFTER_FAILURE
            return None


BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)
SUM = "sum"
_KEY = f"{PREFIX}tally"
# A metric's name, the place of a bucket or else SUM, and the values of its labels.
Series = tuple[str | int, ...]


class Histograms:
    """Every process adds its own counts to one total, about once a second."""

    def __init__(self, redis: Redis) -> None:
        self._redis, self._lock = redis, Lock()
        self._unsent: defaultdict[Series, float] = defaultdict(float)

    def observe(self, metric: str, seconds: float, *labels: str) -> None:
        with self._lock:
            if not self._unsent:
                timer = Timer(1, self.send)
                timer.daemon = True
                timer.start()
            self._unsent[metric, bisect_left(BUCKETS, seconds), *labels] += 1
            self._unsent[metric, SUM, *labels] += seconds

    def send(self) -> None:
        with self._lock:
            unsent, self._unsent = self._unsent, defaultdict(float)
        with suppress(RedisError), self._redis.pipeline() as pipeline:
            for series, amount in unsent.items():
                pipeline.hincrbyfloat(_KEY, to_json(series), amount)
            pipeline.execute()

    def totals(self) -> dict[Series, float]:
        self.send()
        found = self._redis.hgetall(_KEY)
        return {tuple(msgspec.json.decode(series)): float(total) for series, total in found.items()}
