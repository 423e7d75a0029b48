"""Probes, which need no key, and metrics."""

from secrets import compare_digest

from flask import Response, request
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from sqlalchemy import select
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

from services.api import answers
from services.api.context import runtime
from services.api.parsing import Blueprint
from services.monitoring import Deployment
from services.storage.tables import cases

blueprint = Blueprint("health", __name__, description=__doc__)


@blueprint.route("/healthz")
@blueprint.doc(security=[])
@blueprint.response(200)
def alive() -> Response:
    """The process is up."""
    return answers.json({"status": "ok"})


@blueprint.route("/readyz")
@blueprint.doc(security=[])
@blueprint.response(200)
def ready() -> Response:
    """Events can be stored. Without Redis they still can, so the status is only `degraded`."""
    with runtime().database.read() as connection:
        connection.execute(select(cases.c.id).limit(1))
    return answers.json({"status": "ok" if runtime().cache.is_up() else "degraded"})


@blueprint.route("/metrics")
@blueprint.response(200, {"type": "string"}, content_type="text/plain")
def metrics() -> Response:
    """Prometheus metrics for the whole deployment. The bearer is WEIGHBRIDGE_METRICS_TOKEN."""
    token, given = runtime().settings.metrics_token, request.headers.get("Authorization", "")
    if not (token and compare_digest(given.encode(), f"Bearer {token}".encode())):
        raise Unauthorized(
            "Set WEIGHBRIDGE_METRICS_TOKEN, and send it as `Authorization: Bearer TOKEN`.",
            www_authenticate=WWWAuthenticate("Bearer"),
        )
    return Response(generate_latest(Deployment(runtime())), content_type=CONTENT_TYPE_LATEST)
