"""`python -m benchmarks.endpoints` times every call of the running stack, on small and large data.

A call that the OpenAPI document has, and that this cannot make, stops the run.
"""

import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from statistics import median
from typing import Any

import click
from sqlalchemy import delete, update
from tabulate import tabulate

from benchmarks.load.clients import BATCH
from benchmarks.load.contenders import CASES, stock
from tests import generated
from tests.receivers import Receiver
from tests.stack.running import WAIT, Stack, serving
from tests.stack.servers import postgres_server, redis_server
from tests.support import eventually, example
from weighbridge.configuration import Configuration
from weighbridge.service.runtime import Runtime
from weighbridge.storage import backup, tables
from weighbridge.storage.database import Database
from weighbridge.workers.broker import runtime_for

FOR_FRAMEWORKS = re.compile("audit|sources|categories|/merge")
_ids = count()


class Caller:
    """Makes each call on one case and one model, with a new thing for a call that uses one up."""

    def __init__(self, stack: Stack, runtime: Runtime, receiver: Receiver) -> None:
        self._http, self._database, self._url = stack.http, runtime.database, receiver.url

    def call(self, method: str, path: str, headers: Any = (), **options: Any) -> Any:
        response = self._http.request(method, path, headers=WAIT | dict(headers), **options)
        assert response.is_success, (path, response.text)
        return response

    def new(self, path: str, **body: Any) -> str:
        return str(self.call("POST", path, json=body).json()["id"])

    def work_on(self, name: str, network: Any, framework: Any) -> None:
        """Each of the two models gets a case of the same name."""
        self.name, self._network = name, network
        self._test = network["nodes"][-1]
        for suffix, model in (("", network), ("-f", framework)):
            self.call("PUT", f"/v1/models/{name}{suffix}", json=model)
            self.call("POST", "/v1/cases", json={"id": name + suffix, "model": name + suffix})
        derived = self.call("POST", f"/v1/models/{name}/derivation").json()
        self.call("PUT", f"/v1/models/{name}-derived", json=derived)
        self._hook = self.new("/v1/subscriptions", url=self._url, case=name)
        self.call(
            "GET",
            self.call("POST", f"/v1/cases/{name}/events", json=self.event()).headers["Location"],
        )

    def event(self, **more: Any) -> dict[str, Any]:
        data = {"node": self._test["id"], "state": self._test["states"][0]}
        return {"id": f"e{next(_ids)}", "type": "finding.recorded", "data": data, **more}

    def batch(self, size: int, case: Callable[[int], str]) -> dict[str, Any]:
        events = [self.event(specversion="1.0", source="s", subject=case(n)) for n in range(size)]
        return {"json": events, "headers": BATCH}

    def results(self, rows: int, case: Callable[[int], str]) -> dict[str, Any]:
        result = "{node},{state}".format(**self.event()["data"])
        lines = "".join(f"\n{case(row)},R{next(_ids)},{result}" for row in range(rows))
        return {"content": f"case,report,test,result{lines}"}

    def _options(self, method: str, route: str) -> dict[str, Any]:
        last, fresh = route.rpartition("/")[2], f"x{next(_ids)}"
        if route == "/metrics":
            return {"headers": {"Authorization": "Bearer token"}}
        if method in ("GET", "DELETE"):
            return {"params": {"format": "yaml"}} if last == "export" else {}
        whole = {
            "/v1/events": lambda: self.batch(1, lambda _: self.name),
            "/v1/imports": lambda: self.results(1, lambda _: self.name),
            "/v1/models/{name}": lambda: {
                "json": self._network | {"description": fresh}
                if method == "PUT"
                else {"base_revision": self._revision(), "changes": {"description": fresh}}
            },
        }
        bodies = {
            "cases": {"id": fresh, "model": self.name, "status": "closed"},
            "events": self.event(),
            **{"plan": {"budget": 4}, "batch": {"size": 4}, "triage": {"capacity": 100}},
            **dict.fromkeys(("holds", "erasure"), {"reason": "An order"}),  # noqa: RUF024
            **{"retention": {"closed_days": 3_650}, "keys": {"role": "viewer"}},
            "subscriptions": {"url": self._url, "case": f"{self.name}-f"},
            "{subscription}": {"description": fresh},
            "{mapping}": {"tests": [{"code": "A", "node": self._test["id"]}]},
            "merge": {"modules": [{"model": f"{self.name}-f", "revision": 1}]},
            "comparison": {"framework": f"{self.name}-derived"},
            "replay": {} if "delivery" in route else {"since": "2000-01-01T00:00Z"},
        }
        return whole[route]() if route in whole else {"json": bodies.get(last, {})}

    def _revision(self) -> int:
        return int(self.call("GET", f"/v1/models/{self.name}").json()["revision"])

    def _path(self, method: str, route: str) -> str:
        name, fresh = self.name + "-f" * bool(FOR_FRAMEWORKS.search(route)), f"x{next(_ids)}"
        hook = f"/v1/subscriptions/{self._hook}"

        def token() -> str:
            path, options = {
                "jobs": (f"POST /v1/cases/{name}/what-if", {}),
                "imports": ("POST /v1/imports", self.results(1, lambda _: name)),
                "models": (f"PUT /v1/models/{name}", {"json": self._network}),
            }[route.split("/")[2]]

            def pending() -> str:
                self.forget_answers()
                asked = self.call(*path.split(), {"Prefer": "wait=0"}, **options)
                return str(asked.headers["Location"]) if asked.status_code == 202 else ""

            self.call("GET", location := eventually(pending))
            return str(location.rpartition("/")[2])

        def mapping() -> str:
            self.call("PUT", f"/v1/mappings/{fresh}", **self._options("PUT", "/{mapping}"))
            return fresh

        makers: dict[str, Callable[[], Any]] = {
            "case": lambda: (
                self.new("/v1/cases", id=fresh, model=name) if "erasure" in route else name
            ),
            "name": lambda: fresh if "merge" in route else name,
            **{"version": lambda: 2, "revision": lambda: 1, "token": token, "mapping": mapping},
            "hold": lambda: self.new(f"/v1/cases/{name}/holds", reason="Appeal"),
            "key_id": lambda: self.new("/v1/keys", role="viewer"),
            "delivery": lambda: self.call("GET", f"{hook}/deliveries?limit=1").json()["items"][0][
                "id"
            ],
            "subscription": lambda: (
                self.new("/v1/subscriptions", url=self._url) if method == "DELETE" else self._hook
            ),
        }
        return re.sub(r"\{(\w+)\}", lambda found: str(makers[found[1]]()), route)

    def forget_answers(self) -> None:
        with self._database.write(durable=False) as connection:
            connection.execute(delete(tables.jobs))

    def seconds(self, method: str, route: str, options: Callable[[], Any] | None = None) -> float:
        """The median of up to 9 calls, within about a second. No job's answer is a kept one."""
        times: list[float] = []
        while len(times) < 9 and sum(times) < 1:
            self.forget_answers()
            self.call("GET", f"/v1/cases/{self.name}/assessment")
            path = self._path(method, route)
            given = options() if options else self._options(method, route)
            start = time.perf_counter()
            if route.endswith("stream"):
                with self._http.stream("GET", path) as stream:
                    next(line for line in stream.iter_lines() if line.startswith("data"))
            else:
                response = self.call(method, path, **given)
                while response.status_code == 202 and "pending" in response.text[:20]:
                    response = self.call("GET", response.headers["Location"])
            times.append(time.perf_counter() - start)
        print(f"{self.name}: {method} {route} {median(times):.4f}", file=sys.stderr)
        return median(times)


def _backing_up(database: Database) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        start = time.perf_counter()
        backup.write(database, Path(scratch) / "backup")
        return {"A backup": time.perf_counter() - start}


def _columns(caller: Caller, runtime: Runtime) -> Iterator[dict[str, float]]:
    paths = caller.call("GET", "/openapi.json").json()["paths"]
    calls = [(m.upper(), path) for path, own in paths.items() for m in own if m != "parameters"]
    small = example("file-sharing"), example("asia-framework")

    def column(among: str = "") -> dict[str, float]:
        return {
            f"{m} {path}": caller.seconds(m, path) for m, path in calls if re.search(among, path)
        }

    def in_bulk(size: int) -> dict[str, float]:
        def spread(number: int) -> str:
            return f"{100 + number % 100}-0"

        return _backing_up(runtime.database) | {
            "A batch of 100, or 1,000, CloudEvents": caller.seconds(
                "POST", "/v1/events", lambda: caller.batch(size, spread)
            ),
            "An import of 500, or 5,000, rows": caller.seconds(
                "POST", "/v1/imports", lambda: caller.results(5 * size, spread)
            ),
        }

    caller.work_on("small", *small)
    for number in range(CASES):
        status = "open" if number < 100 else "closed"
        caller.new("/v1/cases", id=f"{number}-0", model="small", status=status)
    yield column() | in_bulk(100)

    caller.work_on("long", *small)
    for _ in range(10):
        caller.call("POST", "/v1/events", **caller.batch(1_000, lambda _: "long"))
    stock(runtime.database, 99)
    with runtime.database.write() as connection:  # That leaves 1,000 of them open.
        connection.execute(
            update(tables.cases).where(tables.cases.c.id > 100 * CASES).values(status="closed")
        )
    yield column() | in_bulk(1_000)

    caller.work_on("wide", generated.layered(500, 1_000), generated.matrix(20, 1_000))
    yield column(r"\{case\}|\{name\}")


@click.command()
@click.option("--store", type=click.Choice(("sqlite", "postgresql")), default="sqlite")
def main(store: str) -> None:
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = f"sqlite:///{scratch}/weighbridge.db"
        if store == "postgresql":
            url = stack.enter_context(postgres_server(durable=True)).url()
        settings = Configuration(scratch, url, stack.enter_context(redis_server()).url)
        service = serving(
            scratch,
            WEIGHBRIDGE_DATABASE_URL=url,
            WEIGHBRIDGE_REDIS_URL=settings.redis_url,
            WEIGHBRIDGE_WEBHOOK_ALLOW="127.0.0.1/32",
            WEIGHBRIDGE_RATE_LIMIT="100000",
            WEIGHBRIDGE_METRICS_TOKEN="token",
        )
        runtime, receiver = runtime_for(settings), stack.enter_context(Receiver())
        columns = list(_columns(Caller(stack.enter_context(service), runtime, receiver), runtime))
    table = [
        (
            f"`{call}`" if "/" in call else call,
            *(f"{1e3 * c[call]:,.1f}" if call in c else "" for c in columns),
        )
        for call in columns[0]
    ]
    headings = ("Call", "Small", "100,000 cases; 10,000 events", "1,000 tests")
    print(tabulate(table, headings, "github", disable_numparse=True))


if __name__ == "__main__":
    main()
