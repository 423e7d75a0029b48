"""Plans, triage, explanations, beliefs, reports and bundles: the jobs that may take long."""

import secrets
from typing import Any

from flask import Response

from schemas.bundles import BundleQuerySchema, BundleSchema, ReportQuerySchema
from schemas.events import WhatIfSchema
from schemas.inspections import BeliefsSchema
from schemas.plans import (
    BatchQuerySchema,
    BatchSchema,
    ExplanationQuerySchema,
    ExplanationSchema,
    PlanQuerySchema,
    PlanSchema,
    SequenceQuerySchema,
    SequenceSchema,
    TriageQuerySchema,
    TriageSchema,
)
from services.api import jobs
from services.api.cases import callers_case
from services.api.parsing import Blueprint

blueprint = Blueprint("plans", __name__, url_prefix="/v1", description=__doc__)


def _run(kind: str, case: str, data: dict[str, Any], *own: str) -> Response:
    """The fields named are the job's own. The rest are supposed of the case, as in a what-if."""
    arguments = {field: data.pop(field, None) for field in own}
    return jobs.run_on_case(kind, callers_case(case), data, long=True, **arguments)


@blueprint.route("/cases/<slug:case>/sequence", methods=["POST"])
@blueprint.arguments(SequenceQuerySchema, required=False)
@jobs.answered_by_a_job(blueprint, SequenceSchema)
def plan_sequence(data: dict[str, Any], case: str) -> Response:
    """Get the order of tests if every result is as assumed."""
    return _run("sequence", case, data, "assume")


@blueprint.route("/cases/<slug:case>/plan", methods=["POST"])
@blueprint.arguments(PlanQuerySchema, required=False)
@jobs.answered_by_a_job(blueprint, PlanSchema)
def plan_tree(data: dict[str, Any], case: str) -> Response:
    """Get the decision tree with the greatest expected gain, for a budget and a deadline."""
    return _run("plan", case, data, "budget")


@blueprint.route("/cases/<slug:case>/batch", methods=["POST"])
@blueprint.arguments(BatchQuerySchema, required=False)
@jobs.answered_by_a_job(blueprint, BatchSchema)
def plan_batch(data: dict[str, Any], case: str) -> Response:
    """Get the best tests to send together."""
    return _run("batch", case, data, "budget", "size")


@blueprint.route("/triage", methods=["POST"])
@blueprint.arguments(TriageQuerySchema)
@jobs.answered_by_a_job(blueprint, TriageSchema)
def triage(data: dict[str, Any]) -> Response:
    """Across the open cases that you may see, get the tests that best use a capacity."""
    # No one hash pins every case, so each request is a job of its own.
    return jobs.run("triage", long=True, request=secrets.token_hex(8), **data)


@blueprint.route("/cases/<slug:case>/explanation", methods=["POST"])
@blueprint.arguments(ExplanationQuerySchema, required=False)
@jobs.answered_by_a_job(blueprint, ExplanationSchema)
def explain(data: dict[str, Any], case: str) -> Response:
    """Get the likelihood ratio, each finding's weight, the conflict score and sensitivities."""
    return _run("explain", case, data, "entries")


@blueprint.route("/cases/<slug:case>/beliefs", methods=["POST"])
@blueprint.arguments(WhatIfSchema, required=False)
@jobs.answered_by_a_job(blueprint, BeliefsSchema)
def ask_beliefs(data: dict[str, Any], case: str) -> Response:
    """Get the probabilities of every node, given the findings."""
    return _run("beliefs", case, data)


@blueprint.route("/cases/<slug:case>/report")
@blueprint.arguments(ReportQuerySchema, location="query")
@jobs.answered_by_a_job(blueprint)
def get_report(query: dict[str, Any], case: str) -> Response:
    """Get the case report, as one HTML file."""
    return _run("report", case, query, "withhold")


@blueprint.route("/cases/<slug:case>/bundle")
@blueprint.arguments(BundleQuerySchema, location="query")
@jobs.answered_by_a_job(blueprint, BundleSchema)
def get_bundle(query: dict[str, Any], case: str) -> Response:
    """Get the case as one file, which `weighbridge verify` checks."""
    return _run("bundle", case, query, "withhold")
