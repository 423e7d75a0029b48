"""Prometheus metrics. They come from SQL and Redis, so each covers the whole deployment."""

import time
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import accumulate

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from redis import RedisError
from sqlalchemy import and_, func, select

from services.runtime import Runtime
from services.storage import queue
from services.storage.database import OUTAGES
from services.storage.tables import cases, deliveries, events, tombstones
from services.storage.tally import BUCKETS, SUM
from services.vocabulary import QUEUES

_HISTOGRAMS = {
    "request": ("Time to answer, waits included.", ["route", "status"]),
    "result_age": ("Time from an event to its assessment.", []),
    "delivery": ("Time that each webhook attempt took.", ["outcome"]),
}


def _gauge(name: str, text: str, value: float) -> Metric:
    return GaugeMetricFamily(f"weighbridge_{name}", text, value)


def _age(moment: float | None) -> float:
    return max(0, time.time() - moment) if moment else 0


class Deployment(Collector):
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def collect(self) -> Iterator[Metric]:
        """A part that is down gives only that fact, and hides nothing of the other."""
        for part, read in (("database", self._from_database), ("redis", self._from_redis)):
            try:
                found = list(read())
            except (RedisError, *OUTAGES):
                found = []
            yield _gauge(f"{part}_up", "Whether it answered.", bool(found))
            yield from found

    def _from_database(self) -> Iterator[Metric]:
        unassessed = and_(
            events.c.case_id == cases.c.id, events.c.version == cases.c.assessed_version + 1
        )
        owed = (
            select(func.count(), func.min(events.c.recorded_at))
            .join_from(cases, events, unassessed)
            .where(cases.c.due_at.is_not(None))
        )
        failed = select(func.count()).where(cases.c.failed_version > cases.c.assessed_version)
        pending = select(func.count(), func.min(deliveries.c.due_at))
        with self._runtime.database.read() as connection:
            count, oldest = connection.execute(owed).one()
            yield _gauge("cases_stale", "Cases that are owed an assessment.", count)
            age = _age(oldest and datetime.fromisoformat(oldest).timestamp())
            yield _gauge("oldest_stale_seconds", "Age of the oldest unassessed event.", age)
            count = connection.execute(failed).scalar_one()
            yield _gauge("cases_failed", "Cases whose assessment has failed.", count)
            count, first = connection.execute(pending.where(deliveries.c.due_at.is_not(None))).one()
            yield _gauge("deliveries_pending", "Webhooks yet to be delivered.", count)
            yield _gauge("delivery_lag_seconds", "How late the most overdue one is.", _age(first))
            unpurged = select(func.count()).where(tombstones.c.due_at.is_not(None))
            count = connection.execute(unpurged).scalar_one()
            yield _gauge("erasures_incomplete", "Erased cases not yet cleared from Redis.", count)

    def _from_redis(self) -> Iterator[Metric]:
        length, lag = (
            GaugeMetricFamily(f"weighbridge_queue_{name}", text, labels=["queue"])
            for name, text in (
                ("length", "Messages waiting."),
                ("lag_seconds", "The first's wait."),
            )
        )
        for name in QUEUES:
            line = queue.line(self._runtime.cache.redis, queue.named(name))
            length.add_metric([name], line.length)
            lag.add_metric([name], line.lag)
        yield from (length, lag)

        families = {
            name: HistogramMetricFamily(f"weighbridge_{name}_seconds", text, labels=labels)
            for name, (text, labels) in _HISTOGRAMS.items()
        }
        series: dict[tuple[str, ...], dict[str | int, float]] = defaultdict(dict)
        for (metric, place, *labels), total in self._runtime.tally.totals().items():
            series[tuple(map(str, (metric, *labels)))][place] = total
        edges = [*map(str, BUCKETS), "+Inf"]
        for (name, *values), totals in series.items():
            if name in families:  # During an upgrade, another version may be counting too.
                counts = accumulate(totals.get(place, 0) for place in range(len(edges)))
                families[name].add_metric(
                    values, list(zip(edges, counts, strict=True)), totals[SUM]
                )
        yield from families.values()
