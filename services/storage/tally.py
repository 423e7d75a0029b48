"""Counts for metrics. Every process adds its own to one total in Redis, about once a second."""

from bisect import bisect_left
from collections import defaultdict
from contextlib import suppress
from threading import Lock, Timer

import orjson
from redis import Redis, RedisError

from services.storage.cache import PREFIX

BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)
SUM = "sum"
_KEY = f"{PREFIX}tally"
# A metric's name, the place of a bucket or else SUM, and the values of its labels.
Series = tuple[str | int, ...]


class Tally:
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
                pipeline.hincrbyfloat(_KEY, orjson.dumps(series), amount)
            pipeline.execute()

    def totals(self) -> dict[Series, float]:
        self.send()
        found = self._redis.hgetall(_KEY)
        return {tuple(orjson.loads(series)): float(total) for series, total in found.items()}
