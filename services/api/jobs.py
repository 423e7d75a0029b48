"""Work that was still running when its request was answered."""

from collections.abc import Callable, Mapping
from typing import Any

from flask import Response, url_for

from schemas.assessments import PendingSchema
from services.access.roles import Right
from services.api import answers
from services.api.auth import View, needs
from services.api.context import caller, note_read, runtime
from services.api.parsing import Blueprint
from services.api.waiting import PREFER, wait_for
from services.cases.what_if import check_what_if
from services.jobs import asking
from services.storage.database import Row

blueprint = Blueprint("jobs", __name__, url_prefix="/v1/jobs", description=__doc__)
ANY_FILE = {
    "description": "The answer, as the call that began the job describes it.",
    "content": {"*/*": {}},
}


def answered_by_a_job(owner: Blueprint, schema: Any = None) -> Callable[[View], View]:
    def document(view: View) -> View:
        if schema:
            view = owner.response(200, schema)(view)
        else:
            view = owner.doc(responses={200: ANY_FILE})(view)
        view = owner.alt_response(202, schema=PendingSchema, description="Poll `Location`.")(view)
        return needs(Right.READ)(owner.doc(parameters=[PREFER])(view))

    return document


def run(kind: str, *, case: str | None = None, long: bool = False, **arguments: Any) -> Response:
    token = asking.ask(runtime(), caller(), kind, arguments, case=case, long=long)
    return _answer(token, default_wait=10)


def run_on_case(kind: str, case: Row, what_if: Mapping[str, Any], **arguments: Any) -> Response:
    with runtime().database.read() as connection:
        at = check_what_if(connection, case, what_if)
    return run(kind, case=case.name, at=at, **arguments)


def _answer(token: str, *, default_wait: float) -> Response:
    found = wait_for(
        token, lambda: asking.collect(runtime(), caller(), token), default=default_wait
    )
    if found is None:
        return answers.pending(
            url_for("jobs.get_job", token=token), progress=asking.progress(runtime(), token)
        )
    note_read(found.kind, *found.shown)
    file = found.file
    response = Response(file.content, content_type=file.content_type)
    if file.name:
        response.headers.set(
            "Content-Disposition",
            "inline" if response.mimetype == "text/html" else "attachment",
            filename=file.name,
        )
    return response


@blueprint.route("/<slug:token>")
@answered_by_a_job(blueprint)
def get_job(token: str) -> Response:
    """Get a job's answer, or its progress."""
    return _answer(token, default_wait=0)


@blueprint.route("/<slug:token>", methods=["DELETE"])
@needs(Right.READ)
@blueprint.response(204)
def cancel_job(token: str) -> Response:
    """Cancel a job."""
    asking.cancel(runtime(), caller(), token)
    return Response(status=204)
