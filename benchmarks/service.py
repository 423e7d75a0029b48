"""`python -m benchmarks.service` times each call of the running stack, on small and large data.

Each figure is also given as a ratio to `/healthz`, which is the cost of HTTP alone.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from statistics import median
from typing import Any

from tabulate import tabulate

from benchmarks import generated
from tests.receivers import Receiver
from tests.stack.running import WAIT, Stack, serving
from tests.support import eventually

BATCH = {"Content-Type": "application/cloudevents-batch+json"}
_ids = count()
LONG_WORK = (
    ("sequence", "POST", {}),
    ("plan", "POST", {"budget": 4}),
    ("batch", "POST", {"size": 4}),
    ("explanation", "POST", {}),
    ("report", "GET", None),
    ("bundle", "GET", None),
)


def _finding(node: str = "E1") -> dict[str, Any]:
    return {
        "id": f"e{next(_ids)}",
        "type": "finding.recorded",
        "data": {"node": node, "state": "yes"},
    }


def _median(work: Callable[[], Any], times: int = 30) -> float:
    seconds = []
    for _ in range(times):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return median(seconds)


def _measure(stack: Stack, receiver: Receiver) -> Iterator[tuple[str, float]]:
    def call(method: str, path: str, **options: Any) -> Any:
        response = stack.http.request(
            method, path, headers=WAIT | options.pop("headers", {}), **options
        )
        assert response.status_code < 300, response.text
        return response

    def batch(case: str, size: int) -> None:
        events = [
            _finding() | {"specversion": "1.0", "source": "s", "subject": case} for _ in range(size)
        ]
        assert call("POST", "/v1/events", json=events, headers=BATCH).status_code == 202

    def results(rows: int) -> None:
        lines = "".join(f"\nc{row % 100},R{next(_ids)},E1,yes" for row in range(rows))
        assert (
            call("POST", "/v1/imports", content=f"case,report,test,result{lines}").status_code
            == 200
        )

    def until_delivered() -> None:
        version = call("POST", "/v1/cases/demo/events", json=_finding()).json()["version"]
        while not (receiver.requests and b'"version":%d,' % version in receiver.requests[-1][1]):
            time.sleep(0.0005)

    call("PUT", "/v1/models/large", json=generated.layered(500, 1_000))
    for name in ("long", *(f"c{number}" for number in range(100))):
        call("POST", "/v1/cases", json={"id": name, "model": "file-sharing"})
    call("POST", "/v1/cases", json={"id": "large", "model": "large"})
    yield "`/healthz`", _median(lambda: call("GET", "/healthz"), 200)
    yield "A batch of 1,000 CloudEvents", _median(lambda: batch("long", 1_000), 10)

    for case, node, title in (
        ("demo", "E1", "18 tests"),
        ("large", "T1", "1,000 tests"),
        ("long", "E1", "10,000 events"),
    ):
        path = f"/v1/cases/{case}"

        def assessed(path: str = path, node: str = node) -> None:
            call("GET", call("POST", f"{path}/events", json=_finding(node)).headers["Location"])

        def what_if(path: str = path) -> None:
            call("POST", f"{path}/what-if", json={"budget": next(_ids)})

        yield f"An event, then its assessment: {title}", _median(assessed)
        yield f"A poll: {title}", _median(lambda path=path: call("GET", f"{path}/assessment"))
        yield f"A what-if: {title}", _median(what_if)

        # A new event each time, or the answer would be a kept one.
        for name, method, body in LONG_WORK:

            def answered(
                url: str = f"{path}/{name}", method: str = method, body: Any = body
            ) -> None:
                assert call(method, url, json=body).status_code == 200

            yield f"`{name}`: {title}", median(assessed() or _median(answered, 1) for _ in range(3))

    yield (
        "`triage` of 103 cases",
        _median(lambda: call("POST", "/v1/triage", json={"capacity": 100}), 1),
    )
    yield "100 changes from the feed", _median(lambda: call("GET", "/v1/changes"))
    call(
        "POST",
        "/v1/subscriptions",
        json={"url": receiver.url, "case": "demo", "types": ["assessment.updated"]},
    )
    yield "An event, then its webhook", _median(until_delivered)

    subscription = call("POST", "/v1/subscriptions", json={"url": receiver.url}).json()["id"]
    receiver.requests.clear()
    start = time.perf_counter()
    queued = call(
        "POST", f"/v1/subscriptions/{subscription}/replay", json={"since": "2000-01-01T00:00Z"}
    ).json()["queued"]
    eventually(lambda: len(receiver.requests) >= queued)
    yield "Each webhook of a replay", (time.perf_counter() - start) / queued
    call("DELETE", f"/v1/subscriptions/{subscription}")
    for rows in (500, 5_000):
        yield f"An import of {rows:,} rows", _median(lambda rows=rows: results(rows), 3)


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        serving(Path(scratch), WEIGHBRIDGE_WEBHOOK_ALLOW="127.0.0.1/32") as running,
        Receiver() as listening,
    ):
        timings = list(_measure(running, listening))
    table = [
        (title, f"{took * 1e3:,.1f}", f"{took / timings[0][1]:,.0f}x") for title, took in timings
    ]
    print(tabulate(table, ("Call", "Median ms", "Of `/healthz`"), "github", disable_numparse=True))
