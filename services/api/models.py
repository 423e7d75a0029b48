"""Models: their revisions, outlines, checks, differences, files and derived frameworks."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any

import msgspec
from flask import Response, url_for
from msgspec import Raw

from weighbridge import __version__
from weighbridge.api.auth import runtime
from weighbridge.api.context import caller, wait_for_upload
from weighbridge.api.questions import ANY_FILE, answered_by_a_job, run
from weighbridge.api.responses import Pending, Reply, as_response, paged, pending, tagged
from weighbridge.api.routes import BYTES, JSON, Routes, View, raw_body
from weighbridge.authoring.addresses import KeyedDocument, to_keyed
from weighbridge.authoring.edits import differences
from weighbridge.domain.documents import (
    Differences,
    ModelFile,
    Pin,
    Revision,
    RevisionWithDocument,
    StoredRevision,
)
from weighbridge.domain.outline import Node
from weighbridge.domain.reviews import Comparison, ModelCheck
from weighbridge.domain.roles import Right
from weighbridge.domain.shapes import Page, Record, Slug, about, fields_of, to_json
from weighbridge.errors import InputError, within
from weighbridge.formats.text import MOST_MODEL_BYTES
from weighbridge.schemas.loader import checked
from weighbridge.schemas.requests import (
    CheckQuery,
    ComparisonQuery,
    Derivation,
    DiffQuery,
    Edit,
    ExportQuery,
    Merge,
    ModelFilter,
    Paging,
    UploadOptions,
)
from weighbridge.service.jobs import (
    Categories,
    CategoriesJob,
    CheckJob,
    ComparisonJob,
    DerivationJob,
    ExportJob,
)
from weighbridge.service.runtime import submit_upload
from weighbridge.storage import models, uploads
from weighbridge.wording import quoted

routes = Routes("models", __doc__, "/v1/models")

_REVISION = "/<slug:name>/revisions/<count:revision>"
_FILE = {JSON: ModelFile, **BYTES}
_UNCHANGED = {304: None}


class ModelOutline(Record):
    nodes: list[Node]
    hypothesis: Annotated[Sequence[str], about("What a case weighs by default, if anything.")]
    hypotheses: Annotated[Sequence[str], about("A framework's. Empty for a network.")]
    indicators: Annotated[Sequence[str], about("A framework's. Empty for a network.")]
    claims: Annotated[Sequence[Sequence[str]], about("Each [hypothesis, state] that can lead.")]
    sources: Mapping[str, Mapping[str, Any]]


def _stores_a_revision(request_line: str, bodies: Mapping[Any, Any] = {}) -> Callable[[View], View]:
    """201 is for a new revision, and 200 for one that is unchanged."""
    answers = {201: StoredRevision, 200: StoredRevision, 202: Pending}
    return routes.call(
        request_line, Right.MANAGE_MODELS, answers=answers, bodies=bodies, headers=["Prefer"]
    )


def _find(name: str, revision: int | None) -> Revision:
    with runtime().database.read() as connection:
        return models.find(connection, caller().agency, name, revision)


def _whole_model(name: str, revision: int) -> Pin:
    if (found := _find(name, revision)).kind == "module":
        raise InputError(f"{quoted(name)} is only a module. Merge it into a model first.")
    return found.pin


@_stores_a_revision("PUT /<name>", _FILE)
def put_model(name: str, query: UploadOptions) -> Response:
    """Store a model file as a new revision. Cases stay on the revision that they have."""
    with within("name"):
        checked(Slug, name)
    return _submit(name, raw_body(MOST_MODEL_BYTES), query)


@_stores_a_revision("PATCH /<slug:name>")
def edit_model(name: str, body: Edit) -> Response:
    """Change part of a model. Others' changes since `base_revision` are kept, or else it is 409."""
    _find(name, None)
    return _submit(name, b"", body)


@_stores_a_revision("POST /<slug:name>/merge")
def merge_models(name: str, body: Merge) -> Response:
    """Store, under this name, the merge of stored models and modules."""
    return _submit(name, b"", body)


@_stores_a_revision("GET /<slug:name>/uploads/<slug:token>")
def get_upload(name: str, token: str) -> Response:
    """Get the answer to an upload whose check was still running."""
    return _outcome(name, token, just_sent=False)


def _submit(name: str, content: bytes, options: UploadOptions | Edit | Merge) -> Response:
    token = submit_upload(runtime(), caller(), uploads.MODEL, name, content, options)
    return _outcome(name, token, just_sent=True)


def _outcome(name: str, token: str, *, just_sent: bool) -> Response:
    outcome = wait_for_upload(uploads.MODEL, token, just_sent=just_sent)
    if outcome is None:
        return pending(url_for(".get_upload", name=name, token=token))
    if isinstance(outcome["revision"], dict):  # As 0.1.0 stored it.
        outcome = {**outcome, **outcome["revision"]}
    stored = msgspec.convert(outcome, StoredRevision)
    location = url_for(".get_revision", name=name, revision=stored.revision)
    return as_response(Reply(stored, location), 201 if stored.created else 200)


@routes.call("GET ", Right.READ)
def list_models(query: ModelFilter) -> Page[Revision]:
    """List each model's current revision."""
    return paged(*models.current_revisions(runtime().database, caller().agency, query))


@routes.call(
    "GET /<slug:name>",
    Right.READ,
    answers={200: RevisionWithDocument, **_UNCHANGED},
    headers=["If-None-Match"],
)
def get_model(name: str) -> Response:
    """Get a model's current revision."""
    return _with_document(_find(name, None))


@routes.call("GET /<slug:name>/revisions", Right.READ)
def list_revisions(name: str, query: Paging) -> Page[Revision]:
    """List a model's revisions, oldest first."""
    return paged(*models.history(runtime().database, caller().agency, name, query))


@routes.call(
    f"GET {_REVISION}",
    Right.READ,
    answers={200: RevisionWithDocument, **_UNCHANGED},
    headers=["If-None-Match"],
)
def get_revision(name: str, revision: int) -> Response:
    """Get one revision. It never changes."""
    return _with_document(_find(name, revision))


def _with_document(found: Revision) -> Response:
    def content() -> bytes:
        with runtime().database.read() as connection:
            text = models.document_text(connection, caller().agency, found.pin)
        return to_json(RevisionWithDocument(**fields_of(found), document=Raw(text)))

    return tagged(f"{found.digest}-{found.revision}", content)


@routes.call(
    f"GET {_REVISION}/outline",
    Right.READ,
    answers={200: ModelOutline, **_UNCHANGED},
    headers=["If-None-Match"],
)
def get_outline(name: str, revision: int) -> Response:
    """Get a revision's nodes, labels, states and sources, without its tables."""
    pin = _whole_model(name, revision)

    def content() -> bytes:
        with runtime().database.read() as connection:
            own = models.outline_of(connection, caller().agency, pin)
        weighed = own.choose_hypotheses(None) if own.hypothesis else ()
        return to_json(
            ModelOutline(
                [*own.nodes.values()],
                weighed,
                own.hypotheses,
                own.indicators,
                own.claims,
                own.sources,
            )
        )

    return tagged(f"{pin.digest}-{__version__}", content)


@answered_by_a_job(routes, f"GET {_REVISION}/categories", Categories)
def get_categories(name: str, revision: int) -> Response:
    """Get the category of each indicator that has one, with any templates written out."""
    return run(CategoriesJob(_whole_model(name, revision)))


@answered_by_a_job(routes, f"GET {_REVISION}/check", ModelCheck)
def check_model(name: str, revision: int, query: CheckQuery) -> Response:
    """Get a revision's size, its tests that tell nothing, and its zeros."""
    return run(CheckJob(_whole_model(name, revision), query.hypothesis))


@routes.call(f"GET {_REVISION}/diff", Right.READ)
def get_diff(name: str, revision: int, query: DiffQuery) -> Differences:
    """List what a revision changed, in figures and in words."""

    def keyed(number: int) -> KeyedDocument:
        pin = _find(name, number).pin
        with runtime().database.read() as connection:
            return to_keyed(models.document(connection, caller().agency, pin))

    after, against = keyed(revision), query.against or revision - 1
    return Differences(list(differences(keyed(against) if against else {}, after)))


@answered_by_a_job(routes, "GET /<slug:name>/export", ANY_FILE)
def export_model(name: str, query: ExportQuery) -> Response:
    """Get a model as a file."""
    return run(ExportJob(_find(name, query.revision).pin, query.format, query.as_network))


@answered_by_a_job(routes, "POST /<slug:name>/derivation", ModelFile)
def derive_framework(name: str, body: Derivation) -> Response:
    """Derive a framework from this network. It is given back, not stored."""
    return run(DerivationJob(_find(name, body.revision).pin, body.hypotheses, body.indicators))


@answered_by_a_job(routes, "POST /<slug:name>/comparison", Comparison)
def compare_models(name: str, body: ComparisonQuery) -> Response:
    """Compare this network's posteriors with a framework's, over combinations of findings."""
    framework = _find(body.framework, body.framework_revision)
    return run(ComparisonJob(_find(name, body.revision).pin, framework.pin))
