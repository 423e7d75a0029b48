"""What each kind of job does. Each takes the context, and then the job's arguments."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import orjson

from services.access import people
from services.access.roles import Caller
from services.cases.assessing import assess_snapshot
from services.cases.attention import with_attention
from services.cases.listing import case_listing
from services.cases.records import find_case
from services.cases.snapshot import Snapshot, take_snapshot
from services.cases.trail import principals_in
from services.disclosure.bundle import export
from services.disclosure.reading import events_of, restore
from services.disclosure.report import render
from services.errors import InputError, TooLargeError
from services.formats.model_files import Base
from services.formats.writing import write
from services.jobs.asking import File
from services.messages import joined, say
from services.models import library
from services.models.revising import load_model
from services.reasoning import checking
from services.reasoning.authoring.propositions import with_propositions
from services.reasoning.authoring.templates import expand
from services.reasoning.explaining.explanation import explain
from services.reasoning.findings import combine
from services.reasoning.framework import deriving
from services.reasoning.framework.audit import audit
from services.reasoning.framework.exporting import as_network
from services.reasoning.model import Model
from services.reasoning.planning.batches import best_batch
from services.reasoning.planning.sequences import sequence
from services.reasoning.planning.setting import Setting
from services.reasoning.planning.trees import plan
from services.reasoning.planning.triage import triage
from services.reasoning.progress import Progress
from services.reasoning.question import pose
from services.reasoning.survey import Survey
from services.runtime import Runtime
from services.storage.database import Row

MOST_CASES = 50_000


class Context(NamedTuple):
    runtime: Runtime
    caller: Caller
    progress: Progress

    def model(self, pin: Sequence[Any]) -> Model:
        with self.runtime.database.read() as connection:
            return load_model(connection, self.caller.agency, library.Pin(*pin))

    def document(self, pin: Sequence[Any]) -> dict[str, Any]:
        with self.runtime.database.read() as connection:
            return library.document(connection, self.caller.agency, library.Pin(*pin))

    def snapshot(self, at: Mapping[str, Any]) -> Snapshot:
        """`at` has the case, a version, its head, and what is supposed of it."""
        with self.runtime.database.read() as connection:
            case = find_case(connection, self.caller, at["case"])
            return take_snapshot(connection, case, at["version"], at["what_if"])

    def bundle(self, at: Mapping[str, Any], withhold: Sequence[str]) -> dict[str, Any]:
        with self.runtime.database.read() as connection:
            return export(
                connection, find_case(connection, self.caller, at["case"]), at["version"], withhold
            )


def _planner(work: Callable[..., dict[str, Any]], **fixed: Any) -> Callable[..., Any]:
    def job(context: Context, at: Mapping[str, Any], **arguments: Any) -> Any:
        snapshot = context.snapshot(at)
        setting = Setting(snapshot.model, snapshot.question, snapshot.findings)
        found = work(setting, **fixed, **arguments, progress=context.progress)
        return snapshot.heading | with_attention(found, snapshot.attention)

    return job


def _triage(
    context: Context, request: str, capacity: float, tests: Any = None, **equal: Any
) -> Any:
    def set_up(case: Row) -> Setting:
        snapshot = context.snapshot({"case": case.name, "version": case.version, "what_if": {}})
        if snapshot.attention:
            raise InputError(joined(say("advice-is", action="resolve"), snapshot.attention[0].text))
        return Setting(snapshot.model, snapshot.question, snapshot.findings)

    database, caller = context.runtime.database, context.caller
    rows = case_listing(database, caller, limit=MOST_CASES + 1, status="open", **equal).rows
    if len(rows) > MOST_CASES:
        raise TooLargeError(say("too-many-cases", most=MOST_CASES))
    cases = {row.name: partial(set_up, row) for row in reversed(rows)}
    queue, versions = (
        triage(cases, capacity, tests, context.progress),
        {r.name: r.version for r in rows},
    )
    for item in (*queue["items"], *queue["skipped"]):
        item["version"] = versions[item["case"]]
    return queue


def _bundle(context: Context, at: Mapping[str, Any], withhold: Sequence[str]) -> File:
    return File(
        "application/json",
        orjson.dumps(context.bundle(at, withhold)),
        f"{at['case']}-{at['version']}.bundle.json",
    )


def _report(context: Context, at: Mapping[str, Any], withhold: Sequence[str]) -> File:
    bundle, propositions = context.bundle(at, withhold), at["what_if"].get("propositions")
    # Whoever withholds who did the work must not find those names in the ledger.
    hides_names = any(each.endswith("performed_by") for each in withhold)
    named = set() if hides_names else principals_in(events_of(bundle))
    with context.runtime.database.read() as connection:
        names = people.names(connection, context.caller.agency, named)
    page = render(restore(bundle), bundle, propositions, context.progress, names)
    return File("text/html; charset=utf-8", page, f"{at['case']}-{at['version']}.html")


def _assess(context: Context, at: Mapping[str, Any], origin: str) -> Any:
    return assess_snapshot(context.snapshot(at), origin)


def _audit(context: Context, at: Mapping[str, Any]) -> Any:
    snapshot = context.snapshot(at)
    found = audit(snapshot.model, snapshot.question, snapshot.findings)
    return snapshot.heading | with_attention(found, snapshot.attention)


def _beliefs(context: Context, at: Mapping[str, Any]) -> Any:
    snapshot = context.snapshot(at)
    names = list(snapshot.model.outline.nodes)
    survey = Survey(snapshot.model, (), names, snapshot.question.priors)
    found = survey.beliefs(combine(snapshot.findings))
    return snapshot.heading | {"beliefs": found and survey.marginals(found, names)}


def _check(context: Context, pin: Sequence[Any], hypothesis: str | None = None) -> Any:
    model = context.model(pin)
    is_asked = hypothesis or model.outline.hypothesis
    return checking.check(
        model, pose(model.outline, {"hypothesis": hypothesis}) if is_asked else None
    )


def _categories(context: Context, pin: Sequence[Any]) -> Any:
    indicators = expand(context.document(pin)).get("indicators", ())
    return {
        "categories": {each["id"]: each["category"] for each in indicators if "category" in each}
    }


def _export(context: Context, pin: Sequence[Any], file_format: str, flatten: bool) -> File:
    document = context.document(pin)
    if flatten and document["kind"] != "network":
        model = context.model(pin)
        document = with_propositions(model.outline, as_network(model))
    else:
        document = {"based_on": str(Base(*pin[1:])), **document}
    content_type, content, _ = write(document, file_format)
    return File(content_type, content, f"{pin[0]}-{pin[1]}.{file_format}")


def _derive(
    context: Context, pin: Sequence[Any], hypotheses: Any = None, indicators: Any = None
) -> Any:
    model = context.model(pin)
    return with_propositions(model.outline, deriving.derive(model, hypotheses, indicators))


def _compare(context: Context, network: Sequence[Any], framework: Sequence[Any]) -> Any:
    return deriving.compare(context.model(network), context.model(framework), context.progress)


KINDS: dict[str, Callable[..., Any]] = {
    "assess": _assess,
    "audit": _audit,
    "beliefs": _beliefs,
    "check": _check,
    "categories": _categories,
    "sequence": _planner(sequence),
    "plan": _planner(plan, deadline=None),
    "batch": _planner(best_batch, deadline=None),
    "explain": _planner(explain),
    "triage": _triage,
    "bundle": _bundle,
    "report": _report,
    "export": _export,
    "derive": _derive,
    "compare": _compare,
}
