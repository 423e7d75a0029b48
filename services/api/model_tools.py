"""Working with a stored model: its outline, check, differences, files, and derived frameworks."""

from typing import Any

import orjson
from flask import Response

from schemas.inspections import CategoriesSchema, CheckQuerySchema, CheckSchema, OutlineSchema
from schemas.model_files import ModelFileSchema
from schemas.models import (
    ComparisonQuerySchema,
    ComparisonSchema,
    DerivationSchema,
    DiffQuerySchema,
    DiffSchema,
    ExportQuerySchema,
)
from services import __version__
from services.access.roles import Right
from services.api import answers, jobs
from services.api.auth import needs
from services.api.context import caller, runtime
from services.api.parsing import Blueprint
from services.errors import InputError
from services.models import library
from services.reasoning.authoring.editing import differences
from services.reasoning.authoring.keyed import to_keyed
from services.reasoning.leading import claims
from services.wording import quoted

blueprint = Blueprint(
    "model_tools", __name__, url_prefix="/v1/models/<slug:name>", description=__doc__
)


def pin_of(name: str, revision: int | None) -> library.Pin:
    with runtime().database.read() as connection:
        return library.pin_from(library.find(connection, caller().agency, name, revision))


def _whole_model(name: str, revision: int) -> library.Pin:
    with runtime().database.read() as connection:
        row = library.find(connection, caller().agency, name, revision)
    if row.kind == "module":
        raise InputError(f"{quoted(name)} is only a module. Merge it into a model first.")
    return library.pin_from(row)


@blueprint.route("/revisions/<count:revision>/outline")
@needs(Right.READ)
@blueprint.response(200, OutlineSchema)
def get_outline(name: str, revision: int) -> Response:
    """Get a revision's nodes, labels, states and sources, without its tables."""
    pin = _whole_model(name, revision)

    def document() -> bytes:
        with runtime().database.read() as connection:
            outline = library.outline_of(connection, caller().agency, pin)
        shown = ("hypotheses", "indicators", "sources")
        return orjson.dumps(
            {
                "nodes": [node._asdict() for node in outline.nodes.values()],
                "hypothesis": outline.choose_hypotheses(None) if outline.hypothesis else (),
                "claims": claims(outline),
                **{field: getattr(outline, field) for field in shown},
            }
        )

    return answers.tagged(f"{pin.digest}-{__version__}", document)


@blueprint.route("/revisions/<count:revision>/categories")
@jobs.answered_by_a_job(blueprint, CategoriesSchema)
def get_categories(name: str, revision: int) -> Response:
    """Get the category of each indicator that has one, with any templates written out."""
    return jobs.run("categories", pin=_whole_model(name, revision))


@blueprint.route("/revisions/<count:revision>/check")
@blueprint.arguments(CheckQuerySchema, location="query")
@jobs.answered_by_a_job(blueprint, CheckSchema)
def check_model(query: dict[str, Any], name: str, revision: int) -> Response:
    """Get a revision's size, its tests that tell nothing, and its zeros."""
    return jobs.run("check", pin=_whole_model(name, revision), **query)


@blueprint.route("/revisions/<count:revision>/diff")
@needs(Right.READ)
@blueprint.arguments(DiffQuerySchema, location="query")
@blueprint.response(200, DiffSchema)
def get_diff(query: dict[str, Any], name: str, revision: int) -> Response:
    """List what a revision changed, in figures and in words."""

    def keyed(number: int) -> dict[str, Any]:
        pin = pin_of(name, number)
        with runtime().database.read() as connection:
            return to_keyed(library.document(connection, caller().agency, pin))

    after, against = keyed(revision), query.get("against", revision - 1)
    return answers.json({"items": list(differences(keyed(against) if against else {}, after))})


@blueprint.route("/export")
@blueprint.arguments(ExportQuerySchema, location="query")
@jobs.answered_by_a_job(blueprint)
def export_model(query: dict[str, Any], name: str) -> Response:
    """Get a model as a file."""
    pin = pin_of(name, query.get("revision"))
    return jobs.run("export", pin=pin, file_format=query["format"], flatten=query["as_network"])


@blueprint.route("/derivation", methods=["POST"])
@blueprint.arguments(DerivationSchema, required=False)
@jobs.answered_by_a_job(blueprint, ModelFileSchema)
def derive_framework(data: dict[str, Any], name: str) -> Response:
    """Derive a framework from this network. It is given back, not stored."""
    return jobs.run("derive", pin=pin_of(name, data.pop("revision", None)), **data)


@blueprint.route("/comparison", methods=["POST"])
@blueprint.arguments(ComparisonQuerySchema)
@jobs.answered_by_a_job(blueprint, ComparisonSchema)
def compare_models(data: dict[str, Any], name: str) -> Response:
    """Compare this network's posteriors with a framework's, over combinations of findings."""
    framework = pin_of(data["framework"], data.get("framework_revision"))
    return jobs.run(
        "compare", long=True, network=pin_of(name, data.get("revision")), framework=framework
    )
