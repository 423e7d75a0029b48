"""Probes, which need no key, and metrics."""

from typing import Literal

from flask import Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from weighbridge.api.auth import bearer_credential, is_same, runtime, unauthorized
from weighbridge.api.routes import Routes
from weighbridge.domain.shapes import Record
from weighbridge.service.metrics import Deployment
from weighbridge.storage import gauges

routes = Routes("health", __doc__, "")


class Health(Record):
    status: Literal["ok", "degraded"]


@routes.call("GET /healthz", None)
def alive() -> Health:
    """The process is up."""
    return Health("ok")


@routes.call("GET /readyz", None)
def ready() -> Health:
    """Events can be stored. Without Redis they still can, so the status is only `degraded`."""
    gauges.probe(runtime().database)
    return Health("ok" if runtime().cache.is_up() else "degraded")


@routes.call("GET /metrics", None, answers={200: {"text/plain": str}})
def metrics() -> Response:
    """Prometheus metrics for the whole deployment. The bearer is WEIGHBRIDGE_METRICS_TOKEN."""
    token = runtime().configuration.metrics_token
    if not (token and is_same(bearer_credential(), token)):
        raise unauthorized("Set WEIGHBRIDGE_METRICS_TOKEN, and send it as a bearer token.")
    return Response(generate_latest(Deployment(runtime())), content_type=CONTENT_TYPE_LATEST)
