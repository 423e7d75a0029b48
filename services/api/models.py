"""Models and their revisions."""

from typing import Any

import orjson
from flask import Response, url_for

from schemas.assessments import PendingSchema
from schemas.fields import Slug, load
from schemas.listings import ModelFilterSchema, PagingSchema, page_of
from schemas.model_files import ModelFileSchema
from schemas.models import (
    EditSchema,
    MergeSchema,
    RevisionSchema,
    RevisionWithDocumentSchema,
    StoredRevisionSchema,
    UploadOptionsSchema,
)
from services.access.roles import Right
from services.api import answers
from services.api.auth import View, needs
from services.api.context import caller, runtime
from services.api.parsing import Blueprint, body
from services.api.waiting import PREFER, wait_for_upload
from services.errors import within
from services.formats.text import MOST_MODEL_BYTES
from services.intake import uploads
from services.models import library

blueprint = Blueprint("models", __name__, url_prefix="/v1/models", description=__doc__)
RevisionPage = page_of(RevisionSchema)
_FILE = {
    "required": True,
    "content": {
        "application/json": {"schema": ModelFileSchema},
        "text/plain": {"schema": {"type": "string", "description": "Any other format."}},
    },
}


def _documents_the_outcome(view: View) -> View:
    view = blueprint.alt_response(200, schema=StoredRevisionSchema, description="Unchanged.")(view)
    view = blueprint.alt_response(202, schema=PendingSchema, description="Poll `Location`.")(view)
    return blueprint.response(201, StoredRevisionSchema, description="A new revision.")(view)


@blueprint.route("/<name>", methods=["PUT"])
@needs(Right.MANAGE_MODELS)
@blueprint.doc(requestBody=_FILE, parameters=[PREFER])
@blueprint.arguments(UploadOptionsSchema, location="query")
@_documents_the_outcome
def put_model(options: dict[str, Any], name: str) -> Response:
    """Store a model file as a new revision. Cases stay on the revision that they have."""
    with within("name"):
        load(Slug(), name)
    return _submit(name, body(MOST_MODEL_BYTES), options)


@blueprint.route("/<slug:name>", methods=["PATCH"])
@needs(Right.MANAGE_MODELS)
@blueprint.doc(parameters=[PREFER])
@blueprint.arguments(EditSchema)
@_documents_the_outcome
def edit_model(edit: dict[str, Any], name: str) -> Response:
    """Change part of a model. Others' changes since `base_revision` are kept, or else it is 409."""
    with runtime().database.read() as connection:
        library.find(connection, caller().agency, name)
    return _submit(name, b"", edit)


@blueprint.route("/<slug:name>/merge", methods=["POST"])
@needs(Right.MANAGE_MODELS)
@blueprint.doc(parameters=[PREFER])
@blueprint.arguments(MergeSchema)
@_documents_the_outcome
def merge_models(merge: dict[str, Any], name: str) -> Response:
    """Store, under this name, the merge of stored models and modules."""
    return _submit(name, b"", merge)


def _submit(name: str, content: bytes, options: dict[str, Any]) -> Response:
    token = uploads.submit(runtime(), caller(), uploads.MODEL, name, content, options)
    return _outcome(name, token, just_sent=True)


@blueprint.route("/<slug:name>/uploads/<slug:token>")
@needs(Right.MANAGE_MODELS)
@blueprint.doc(parameters=[PREFER])
@_documents_the_outcome
def get_upload(name: str, token: str) -> Response:
    """Get the answer to an upload whose check was still running."""
    return _outcome(name, token, just_sent=False)


def _outcome(name: str, token: str, *, just_sent: bool) -> Response:
    outcome = wait_for_upload(uploads.MODEL, token, just_sent=just_sent)
    if outcome is None:
        return answers.pending(url_for(".get_upload", name=name, token=token))
    location = url_for(".get_revision", name=name, revision=outcome["revision"]["revision"])
    answer = {**outcome["revision"], "created": outcome["created"]}
    return answers.json(answer, 201 if outcome["created"] else 200, Location=location)


@blueprint.route("")
@needs(Right.READ)
@blueprint.arguments(ModelFilterSchema, location="query")
@blueprint.response(200, RevisionPage)
def list_models(query: dict[str, Any]) -> Response:
    """List each model's current revision."""
    page = library.current_revisions(runtime().database, caller().agency, **query)
    return answers.listing(page, library.describe)


@blueprint.route("/<slug:name>")
@needs(Right.READ)
@blueprint.response(200, RevisionWithDocumentSchema)
def get_model(name: str) -> Response:
    """Get a model's current revision."""
    return _revision(name, None)


@blueprint.route("/<slug:name>/revisions")
@needs(Right.READ)
@blueprint.arguments(PagingSchema, location="query")
@blueprint.response(200, RevisionPage)
def list_revisions(query: dict[str, Any], name: str) -> Response:
    """List a model's revisions, oldest first."""
    page = library.history(runtime().database, caller().agency, name, **query)
    return answers.listing(page, library.describe)


@blueprint.route("/<slug:name>/revisions/<count:revision>")
@needs(Right.READ)
@blueprint.response(200, RevisionWithDocumentSchema)
def get_revision(name: str, revision: int) -> Response:
    """Get one revision. It never changes."""
    return _revision(name, revision)


def _revision(name: str, revision: int | None) -> Response:
    with runtime().database.read() as connection:
        row = library.find(connection, caller().agency, name, revision)

        def document() -> bytes:
            pin = library.pin_from(row)
            stored = orjson.Fragment(library.stored(connection, caller().agency, pin, "document"))
            return orjson.dumps({**library.describe(row), "document": stored})

        return answers.tagged(f"{row.digest}-{row.revision}", document)
