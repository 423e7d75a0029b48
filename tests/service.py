"""The API in this process, with fakeredis and a queue that the test runs by hand."""

import json
import threading
from contextlib import contextmanager
from itertools import count

import fakeredis
from sqlalchemy import func, select, update
from werkzeug.serving import make_server

from tests.support import example
from weighbridge.console.app import create_app
from weighbridge.service.runtime import Runtime
from weighbridge.storage import keys, tables
from weighbridge.storage.cache import Cache
from weighbridge.workers.tasks import TASKS, sweep


class Service:
    def __init__(self, database, settings):
        self.database, self.redis = database, fakeredis.FakeServer()
        self.paused, self.queue = False, []
        cache = Cache(fakeredis.FakeRedis(server=self.redis))
        self.runtime = Runtime(database, cache, self._wake, settings)
        self.app = create_app(self.runtime)
        self.app.extensions["news"] = self.runtime.announcements  # `tests/stored` closes this.

    def _wake(self, *message):
        self.queue.append(message)
        if not self.paused:
            self.work()

    def work(self):
        while self.queue:
            task, *arguments = self.queue.pop(0)
            TASKS[task](self.runtime, *arguments)

    def sweep_later(self):
        """Sweep as if every grace period and lease had run out."""
        with self.database.write() as connection:
            for table in (tables.cases, tables.uploads, tables.jobs, tables.tombstones):
                connection.execute(update(table).where(table.c.due_at > 0).values(due_at=0))
        sweep(self.runtime)
        self.work()

    def client(self, role="admin", agency="north", principal=None):
        return Client(self.app, keys.create(self.database, agency, role, principal).to_dict())

    def rows(self):
        """How many rows each table has, but for the read log and jobs, which questions add to."""
        with self.database.read() as connection:
            return {
                name: connection.scalar(select(func.count()).select_from(table))
                for name, table in tables.metadata.tables.items()
                if table not in (tables.reads, tables.jobs)
            }


class Client:
    """Its calls about a case mean the case `c1` unless they say otherwise."""

    def __init__(self, app, key):
        self.app, self.key, self._ids = app, key, count(1)

    def call(self, method, path, body=None, expect=None, headers=(), **options):
        headers = {"Authorization": f"Bearer {self.key['key']}", **dict(headers)}
        data = body if body is None or isinstance(body, str | bytes) else json.dumps(body)
        response = self.app.test_client().open(
            path, method=method, data=data, headers=headers, **options
        )
        assert expect in (None, response.status_code), response.text
        return response

    def get(self, path, expect=200, **options):
        return self.call("GET", path, expect=expect, **options)

    def put_model(self, document="two-tests", name="m", expect=201):
        document = example(document) if isinstance(document, str) else document
        return self.call("PUT", f"/v1/models/{name}", document, expect).json

    def open(self, case="c1", expect=201, **fields):
        return self.call("POST", "/v1/cases", {"id": case, "model": "m", **fields}, expect).json

    def send(self, kind, data, id=None, expect=202, case="c1", **more):
        event = {"id": id or f"e{next(self._ids)}", "type": kind, "data": data, **more}
        return self.call("POST", f"/v1/cases/{case}/events", event, expect).json

    def record(self, node, result, id=None, expect=202, **data):
        result = {"likelihood" if isinstance(result, dict) else "state": result}
        return self.send("finding.recorded", {"node": node, **result, **data}, id, expect)

    def retract(self, event, id=None, expect=202, **data):
        return self.send("finding.retracted", {"event": event, **data}, id, expect)

    def update(self, expect=202, occurred_at=None, **data):
        return self.send("case.updated", data, expect=expect, occurred_at=occurred_at)

    def assessment(self, case="c1"):
        return self.get(f"/v1/cases/{case}/assessment").json

    def subscribe(self, url, expect=201, **fields):
        return self.call("POST", "/v1/subscriptions", {"url": url, **fields}, expect).json

    def changes(self, query=""):
        return self.get(f"/v1/changes?limit=1000&{query}").json["items"]

    def events(self):
        return self.get("/v1/cases/c1/events?limit=1000").json["items"]


@contextmanager
def served(app):
    server = make_server("127.0.0.1", 0, app)
    thread = threading.Thread(target=server.serve_forever, args=[0.01])
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
        thread.join()
