"""Prometheus metrics. They come from SQL and Redis, so each covers the whole deployment."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from redis import RedisError

from weighbridge.service.runtime import Runtime
from weighbridge.storage import gauges
from weighbridge.storage.cache import BUCKETS, SUM
from weighbridge.storage.database import OUTAGES
from weighbridge.vocabulary import QUEUES

_HISTOGRAMS = {
    "request": ("Time to answer, waits included.", ["route", "status"]),
    "result_age": ("Time from an event to its assessment.", []),
    "delivery": ("Time that each webhook attempt took.", ["outcome"]),
}


def _gauge(name: str, text: str, value: float) -> Metric:
    return GaugeMetricFamily(f"weighbridge_{name}", text, value)


def _by_queue(name: str, text: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"weighbridge_queue_{name}", text, labels=["queue"])
    for queue, value in values.items():
        family.add_metric([queue], value)
    return family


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
        with self._runtime.database.read() as connection:
            stale, pending = gauges.stale_cases(connection), gauges.pending_deliveries(connection)
            failed, unpurged = gauges.failed_cases(connection), gauges.unpurged_erasures(connection)
            waits = {queue: gauges.longest_wait(connection, queue) for queue in QUEUES}
        yield _gauge("cases_stale", "Cases that are owed an assessment.", stale.rows)
        yield _gauge("oldest_stale_seconds", "Age of the oldest unassessed event.", stale.age)
        yield _gauge("cases_failed", "Cases whose assessment has failed.", failed)
        yield _gauge("deliveries_pending", "Webhooks yet to be delivered.", pending.rows)
        yield _gauge("delivery_lag_seconds", "How late the most overdue one is.", pending.age)
        yield _gauge("erasures_incomplete", "Erased cases not yet cleared from Redis.", unpurged)
        yield _by_queue("lag_seconds", "The longest wait of work that no worker has begun.", waits)

    def _from_redis(self) -> Iterator[Metric]:
        families = {
            name: HistogramMetricFamily(f"weighbridge_{name}_seconds", text, labels=labels)
            for name, (text, labels) in _HISTOGRAMS.items()
        }
        series: dict[tuple[str, ...], dict[str | int, float]] = defaultdict(dict)
        for (metric, place, *labels), total in self._runtime.histograms.totals().items():
            series[tuple(map(str, (metric, *labels)))][place] = total
        edges = [*map(str, BUCKETS), "+Inf"]
        for (name, *values), totals in series.items():
            if name in families:  # During an upgrade, another version may be counting too.
                counts = accumulate(totals.get(place, 0) for place in range(len(edges)))
                families[name].add_metric(
                    values, list(zip(edges, counts, strict=True)), totals[SUM]
                )
        yield from families.values()
        lengths = {queue: self._runtime.messages_waiting(queue) for queue in QUEUES}
        yield _by_queue("length", "Messages waiting.", lengths)
