"""The case report: one HTML file that needs nothing else, and prints."""

from collections.abc import Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from services import __version__
from services.cases.attention import with_attention
from services.cases.event import RECORDED, REPORTED, Event
from services.cases.snapshot import Snapshot
from services.disclosure.verifying import has_other_result
from services.reasoning.assessment import Assessor
from services.reasoning.availability import Availability
from services.reasoning.explaining import phrases
from services.reasoning.explaining.explanation import explain
from services.reasoning.explaining.swings import PLAUSIBLE_FACTOR, PLAUSIBLE_FOR_ZERO
from services.reasoning.explaining.verbal import VerbalScale
from services.reasoning.planning.setting import Setting
from services.reasoning.progress import Progress, unwatched
from services.reasoning.propositions import Stated, in_words, states_of, total
from services.reasoning.wording import amount, decimal, percents
from services.storage.clock import timestamp

MOST_TESTS_SHOWN = 15
_PAGES = Environment(
    loader=PackageLoader("services.disclosure"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_PAGES.filters.update(
    {f.__name__: f for f in (amount, decimal, in_words, percents, states_of, total)}
)
_PAGES.globals.update(phrases=phrases)


def render(
    snapshot: Snapshot,
    bundle: Mapping[str, Any] | None,
    propositions: Stated | None = None,
    progress: Progress = unwatched,
) -> bytes:
    """With no bundle, the findings were given by hand, and have no ledger."""
    model, question, findings = snapshot.model, snapshot.question, snapshot.findings
    assessment = with_attention(Assessor(model, question).assess(findings), snapshot.attention)
    explanation = None
    if assessment["status"] == "ok":
        explanation = explain(Setting(model, question, findings), propositions, progress=progress)
    page = _PAGES.get_template("report.html").render(
        heading=snapshot.heading,
        bundle=bundle,
        model=model,
        nodes=model.outline.nodes,
        question=question,
        available=Availability(model.outline, question, findings),
        assessment=assessment,
        explanation=explanation,
        findings=findings,
        departs=bundle and has_other_result(assessment, bundle["assessment"]),
        described={
            field: _shown(bundle, snapshot.state.get(field)) for field in ("title", "reference")
        },
        ledger=_ledger(snapshot, bundle) if bundle else [],
        unmatched=snapshot.state.unmatched,
        digest=snapshot.state.pin.digest if bundle else None,
        scale=VerbalScale(question.verbal_scale).edges,
        plausible_factor=PLAUSIBLE_FACTOR,
        plausible_for_zero=PLAUSIBLE_FOR_ZERO,
        most_tests=MOST_TESTS_SHOWN,
        made_at=timestamp(),
        engine=__version__,
    )
    return page.encode()


def _shown(bundle: Mapping[str, Any] | None, text: str | None) -> str | None:
    hidden = (
        event["data"].get(field)
        for event in (bundle or {}).get("events", ())
        for field in event["withheld"]
    )
    return "(withheld)" if text is not None and text in hidden else text


def _ledger(snapshot: Snapshot, bundle: Mapping[str, Any]) -> list[dict[str, Any]]:
    in_force, rows = snapshot.state.register.in_force, []
    for stored in bundle["events"]:
        event = Event(*(stored[field] for field in Event._fields))
        said = {**event.data, **event.resolved, "performed_by": event.performed_by}
        said |= dict.fromkeys(stored["withheld"], "(withheld)")
        if "pin" in said:
            said |= {"model": said["pin"]["name"], "revision": said["pin"]["revision"]}
        standing = None
        if event.type in (RECORDED, REPORTED):
            standing = "in force" if (event.sender, event.id) in in_force else "withdrawn"
        if idle := said.pop("no_effect", None):
            said["no effect"] = [each["reason"] for each in idle]
        if not said.get("rename"):
            said.pop("rename", None)
        hidden = ("pin", "own_only", "mapping", "imported", "priors" if "prior" in said else "")
        details = {
            field: value
            for field, value in said.items()
            if field not in hidden and (value is not None or field in event.data)
        }
        rows.append({**stored, "standing": standing, "details": details})
    return rows
