"""Probes, which need no key."""

from flask import Response
from sqlalchemy import select

from services.api import answers
from services.api.context import runtime
from services.api.parsing import Blueprint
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
