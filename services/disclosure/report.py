"""The case report: one HTML file that needs nothing else, and prints."""

from collections.abc import Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from services import __version__
from services.cases.attention import with_attention
from services.cases.event import Event
from services.cases.labels import Labels
from services.cases.snapshot import Snapshot
from services.cases.trail import Trail, TrailEntry, result_in_words
from services.disclosure.reading import model_of
from services.disclosure.verifying import has_other_result
from services.models.library import Pin
from services.reasoning.assessment import Assessor
from services.reasoning.availability import Availability
from services.reasoning.explaining import phrases
from services.reasoning.explaining.explanation import explain
from services.reasoning.explaining.swings import PLAUSIBLE_FACTOR, PLAUSIBLE_FOR_ZERO
from services.reasoning.explaining.verbal import VerbalScale
from services.reasoning.outline import Outline
from services.reasoning.planning.setting import Setting
from services.reasoning.progress import Progress, unwatched
from services.reasoning.propositions import Stated, in_words, states_of, total
from services.storage.clock import timestamp
from services.wording import amount, decimal, moment, percent, percents, points

MOST_TESTS_SHOWN = 15
_PAGES = Environment(
    loader=PackageLoader("services.disclosure"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_PAGES.filters.update(
    {
        f.__name__: f
        for f in (amount, decimal, in_words, moment, percent, percents, points, states_of, total)
    }
)
_PAGES.globals.update(phrases=phrases, result_in_words=result_in_words)


def render(
    snapshot: Snapshot,
    bundle: Mapping[str, Any] | None,
    propositions: Stated | None = None,
    progress: Progress = unwatched,
    names: Mapping[str, str] = {},
) -> bytes:
    """With no bundle, the findings were given by hand. `names` are those of its principals."""
    model, question, findings = snapshot.model, snapshot.question, snapshot.findings
    assessment = with_attention(Assessor(model, question).assess(findings), snapshot.attention)
    explanation = None
    if assessment["status"] == "ok":
        explanation = explain(Setting(model, question, findings), propositions, progress=progress)
    page = _PAGES.get_template("report.html").render(
        heading=snapshot.heading,
        bundle=bundle,
        model=model,
        outline=model.outline,
        labels=Labels(model.outline, names),
        question=question,
        available=Availability(model.outline, question, findings),
        assessment=assessment,
        explanation=explanation,
        findings=findings,
        departs=bundle and has_other_result(assessment, bundle["assessment"]),
        described={
            field: _shown(bundle, snapshot.state.get(field)) for field in ("title", "reference")
        },
        ledger=_ledger(snapshot, bundle, names) if bundle else [],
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


def _ledger(
    snapshot: Snapshot, bundle: Mapping[str, Any], names: Mapping[str, str]
) -> list[tuple[TrailEntry, str]]:
    """Each event's entry, and its principal."""

    def outline_of(pin: Pin) -> Outline:
        return (snapshot.model if pin == snapshot.state.pin else model_of(bundle, pin)).outline

    trail, entries = Trail(snapshot.state, outline_of, names), []
    for stored in bundle["events"]:
        withheld = dict.fromkeys(stored["withheld"], "(withheld)")
        performed_by = withheld.pop("performed_by", stored["performed_by"])
        shown = {**stored, "data": stored["data"] | withheld, "performed_by": performed_by}
        entries.append((trail.entry(Event.of(shown)), stored["principal"]))
    return entries
