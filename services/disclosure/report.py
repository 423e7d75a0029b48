"""The case report: one HTML file that needs nothing else, and prints."""

from collections.abc import Mapping, Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from weighbridge import __version__
from weighbridge.analysis.answers import answer
from weighbridge.analysis.swings import PLAUSIBLE_FACTOR, PLAUSIBLE_FOR_ZERO
from weighbridge.disclosure.bundle import model_of
from weighbridge.disclosure.verification import has_other_result
from weighbridge.domain.bundles import Bundle
from weighbridge.domain.documents import Pin, PropositionPair
from weighbridge.domain.events import StoredEvent, timestamp
from weighbridge.domain.explanation import USES_PRIOR, VerbalScale, entry_range, signed
from weighbridge.domain.limits import Availability
from weighbridge.domain.operations import ASSESS, EXPLAIN, ExplanationQuery, Progress, unwatched
from weighbridge.domain.outline import Outline
from weighbridge.domain.settings import in_words, states_of, total
from weighbridge.domain.snapshot import Snapshot, WhatIf
from weighbridge.domain.trail import Labels, Trail, TrailEntry, result_in_words
from weighbridge.wording import amount, decimal, moment, percent, percents, points

MOST_TESTS_SHOWN = 15
_PAGES = Environment(
    loader=PackageLoader("weighbridge.disclosure"),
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
_PAGES.globals.update(
    USES_PRIOR=USES_PRIOR, entry_range=entry_range, signed=signed, result_in_words=result_in_words
)


def render_report(
    case: Snapshot,
    bundle: Bundle | None,
    propositions: PropositionPair | None = None,
    progress: Progress = unwatched,
    names: Mapping[str, str] = {},
    unstored: Sequence[StoredEvent] = (),
) -> bytes:
    """`names` are those of its principals. With no bundle, its history is `unstored`, if any."""
    model, question, findings = case.model, case.question, case.findings
    assessment, explanation = answer(ASSESS, case, WhatIf()), None
    if assessment.status == "ok":
        query = ExplanationQuery(propositions=propositions) if propositions else ExplanationQuery()
        explanation = answer(EXPLAIN, case, query, progress)
    page = _PAGES.get_template("report.html").render(
        name_of_case=bundle.case if bundle else model.name,
        bundle=bundle,
        model=model,
        outline=model.outline,
        labels=Labels(model.outline, names),
        question=question,
        available=Availability(model.outline, question, findings),
        assessment=assessment,
        explanation=explanation,
        findings=findings,
        departs=bundle and has_other_result(assessment.to_dict(), bundle.assessment),
        title=_shown(bundle, case.state.fields.get("title")),
        reference=_shown(bundle, case.state.fields.get("reference")),
        ledger=_ledger(case, bundle, unstored, names),
        unmatched=case.state.unmatched,
        digest=case.state.pin.digest if bundle else None,
        scale=VerbalScale(question.verbal_scale).edges,
        plausible_factor=PLAUSIBLE_FACTOR,
        plausible_for_zero=PLAUSIBLE_FOR_ZERO,
        most_tests=MOST_TESTS_SHOWN,
        made_at=timestamp(),
        engine=__version__,
    )
    return page.encode()


def _shown(bundle: Bundle | None, text: str | None) -> str | None:
    events = bundle.events if bundle else ()
    hidden = (event.data.get(field) for event in events for field in event.withheld)
    return "(withheld)" if text is not None and text in hidden else text


def _ledger(
    case: Snapshot, bundle: Bundle | None, unstored: Sequence[StoredEvent], names: Mapping[str, str]
) -> list[tuple[TrailEntry, str]]:
    """Each event's entry, and its principal."""

    def outline_of(pin: Pin) -> Outline:
        return (model_of(bundle, pin) if bundle and pin != case.state.pin else case.model).outline

    trail = Trail(case.state, outline_of, names)
    events = bundle.events if bundle else ()
    shown = (each.with_texts(dict.fromkeys(each.withheld, "(withheld)")) for each in events)
    return [(trail.entry(each), each.principal) for each in (*shown, *unstored)]
