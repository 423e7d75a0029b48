"""The plain design and the floor, as one Flask and one Celery application.

Both get the service's own database engine, Celery settings and long polling, and neither checks
a key. The plain design runs pgmpy once for each event. The floor's task only says that it ran.
"""

import os
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from flask import Flask, Response, request
from sqlalchemy import (
    JSON,
    Column,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    bindparam,
    insert,
    select,
    update,
)

from weighbridge.configuration import Configuration
from weighbridge.service.runtime import Runtime
from weighbridge.workers.broker import create_celery, runtime_for

metadata = MetaData()
cases = Table(
    "cases",
    metadata,
    Column("id", Text, primary_key=True),
    Column("version", Integer, nullable=False),
)
events, results = (
    Table(
        name,
        metadata,
        Column("case_id", Text, primary_key=True),
        Column("version", Integer, primary_key=True),
        content,
    )
    for name, content in (
        ("events", Column("event", JSON)),
        ("results", Column("body", LargeBinary)),
    )
)
_CASE = cases.c.id == bindparam("case")
_ADVANCE = update(cases).where(_CASE).values(version=cases.c.version + 1).returning(cases.c.version)
_VERSION = select(cases.c.version).where(_CASE)
_STORE_EVENT, _STORE_RESULT = insert(events), insert(results)
_EVENTS = select(events.c.event).where(
    events.c.case_id == bindparam("case"), events.c.version <= bindparam("version")
)

celery = create_celery(Configuration.from_environment().redis_url)


@cache
def _runtime() -> Runtime:
    return runtime_for(Configuration.from_environment())


@cache
def _pgmpy(path: str, hypothesis: str) -> Any:
    from tests import peers, subjects

    subject = subjects.load(Path(path), hypothesis)
    return peers.pgmpy(subject.model, hypothesis, subject.tests)


@celery.task(name="plain")
def assess(case: str, version: int) -> None:
    database = _runtime().database
    with database.read() as connection:
        sent = connection.scalars(_EVENTS, {"case": case, "version": version}).all()
    findings = {each["data"]["node"]: each["data"]["state"] for each in sent}
    posterior, gains = _pgmpy(os.environ["MODEL"], os.environ["HYPOTHESIS"])(findings)
    body = msgspec.json.encode(
        {"version": version, "posterior": posterior.tolist(), "gains": gains}
    )
    with database.write() as connection:
        connection.execute(_STORE_RESULT, {"case_id": case, "version": version, "body": body})
    finish(case, version, body)


@celery.task(name="floor")
def finish(case: str, version: int, body: bytes = b"{}") -> None:
    _runtime().cache.set(f"{case}:{version}", body, 600)
    _runtime().announcements.announce(case)


def create_app() -> Flask:
    app, runtime = Flask(__name__), _runtime()
    news, task = runtime.announcements, os.environ["DESIGN"]

    def result(case: str, version: object) -> Any:
        return news.wait_for([case], lambda: runtime.cache.get(f"{case}:{version}"), 60)

    @app.post("/v1/cases/<case>/events")
    def post_event(case: str) -> Any:
        with runtime.database.write() as connection:
            version = connection.scalar(_ADVANCE, {"case": case})
            row = {"case_id": case, "version": version, "event": request.get_json()}
            connection.execute(_STORE_EVENT, row)
        runtime.wake(task, case, version)
        answer: dict[str, Any] = {"version": version}
        if "return=representation" in request.headers["Prefer"]:
            answer["assessment"] = msgspec.Raw(result(case, version))
        return Response(msgspec.json.encode(answer), 202, content_type="application/json")

    @app.get("/v1/cases/<case>/assessment")
    def get_assessment(case: str) -> Response:
        if version := request.args.get("min_version"):
            body = result(case, version)
        else:  # The floor of a poll: one indexed SELECT, and one GET.
            with runtime.database.read() as connection:
                connection.scalar(_VERSION, {"case": case})
            body = runtime.cache.get("polled")
        return Response(body, 200 if body else 202, content_type="application/json")

    app.extensions["runtime"] = runtime
    return app
