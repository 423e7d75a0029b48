"""Redis as a cache and a source of news. When it fails, every call here is a quick miss."""

import logging
import time
from collections.abc import Callable
from typing import Any

from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

PREFIX = "weighbridge:"
NEWS = f"{PREFIX}news"
_REST_AFTER_FAILURE = 1.0
logger = logging.getLogger(__name__)


def connect(url: str) -> Redis:
    # One retry replaces a connection that a restart has closed, and costs little if Redis is down.
    return Redis.from_url(
        url, socket_timeout=0.5, socket_connect_timeout=0.5, retry=Retry(NoBackoff(), 1)
    )


class Cache:
    def __init__(self, redis: Redis) -> None:
        self.redis = redis
        self._resting_until = 0.0

    def get(self, key: str) -> bytes | None:
        value: bytes | None = self._call(self.redis.get, PREFIX + key)
        return value

    def set(self, key: str, value: bytes, seconds: int, *, if_absent: bool = False) -> bool:
        return bool(self._call(self.redis.set, PREFIX + key, value, ex=seconds, nx=if_absent))

    def delete(self, *keys: str) -> None:
        self._call(self.redis.delete, *(PREFIX + key for key in keys))

    def join_line(self, line: str, member: str, place: float) -> None:
        """A member that is already in the line keeps its place."""
        self._call(self.redis.zadd, PREFIX + line, {member: place}, nx=True)

    def leave_line(self, line: str) -> str | None:
        first = self._call(self.redis.zpopmin, PREFIX + line)
        return first[0][0].decode() if first else None

    def line_length(self, line: str) -> int:
        return self._call(self.redis.zcard, PREFIX + line) or 0

    def announce(self, *topics: str) -> None:
        self._call(self.redis.publish, NEWS, "\n".join(topics))

    def is_up(self) -> bool:
        return bool(self._call(self.redis.ping))

    def _call(self, command: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        if time.monotonic() < self._resting_until:
            return None
        try:
            return command(*arguments, **options)
        except RedisError as error:
            logger.warning("Redis is not answering: %s", type(error).__name__)
            self._resting_until = time.monotonic() + _REST_AFTER_FAILURE
            return None
