"""Probes, which need no key, and metrics."""

from flask import Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from sqlalchemy import select

from services.api import answers
from services.api.auth import bearer_credential, unauthorized
from services.api.context import runtime
from services.api.cookies import is_same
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
    token = runtime().settings.metrics_token
    if not (token and is_same(bearer_credential(), token)):
        raise unauthorized("Set WEIGHBRIDGE_METRICS_TOKEN, and send it as a bearer token.")
    return Response(generate_latest(Deployment(runtime())), content_type=CONTENT_TYPE_LATEST)
