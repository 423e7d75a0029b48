"""A case as version 0.1.0 read its events, so that what that version published can be checked."""

from collections.abc import Sequence

from weighbridge.authoring.modules import expand
from weighbridge.disclosure.bundle import events_of, making_sense, snapshot_of
from weighbridge.domain.bundles import Bundle
from weighbridge.domain.case import CaseState
from weighbridge.domain.documents import ModelFile
from weighbridge.domain.events import (
    RECORDED,
    REPORTED,
    SOURCE_UPDATED,
    Event,
    EventKey,
    RecordedFinding,
)
from weighbridge.domain.findings import Finding, read_report
from weighbridge.domain.outline import Outline
from weighbridge.domain.settings import Settings
from weighbridge.domain.snapshot import Snapshot
from weighbridge.formats.model_files import check_document

ENGINE = "0.1.0"


def restore_as_first(bundle: Bundle) -> Snapshot:
    """The chain must have been checked."""
    with making_sense():
        events = events_of(bundle)
        state = CaseState(_as_sent(e) for e in events if e.type not in (RECORDED, REPORTED))
        case, document = snapshot_of(bundle, state), check_document(bundle.models[state.pin.digest])
        outline, changes = case.model.outline, Settings()
        if outline.is_framework and "hypothesis" not in {**document, **state.fields}:
            changes["hypothesis"] = _without_alternatives(outline, expand(document))
        case.findings = [_finding(outline, state, each) for each in _in_force(events)]
        case.question, case.attention = state.question(outline, changes), []
        return case


def _exactly(name: str) -> str:
    """Spelled so that letter case and spacing still set it apart."""
    return name.encode().hex()


def _as_sent(event: Event) -> Event:
    """A time in the future stood as it was."""
    event = event.replace(recorded_at=event.occurred_at or event.recorded_at)
    if event.type == SOURCE_UPDATED:
        return event.replace(data={**event.data, "source": _exactly(event.data["source"])})
    return event


def _without_alternatives(outline: Outline, document: ModelFile) -> list[str] | None:
    main = [each["id"] for each in document["hypotheses"] if "alternative_to" not in each]
    return [next(iter(outline.nodes[name].parents), name) for name in main] or None


def _in_force(events: Sequence[Event]) -> list[RecordedFinding]:
    """A withdrawal took only the finding that it named, and a move changed only what it mapped."""
    principals = {event.key: event.principal for event in events}
    findings: dict[EventKey, RecordedFinding] = {}
    for event in events:
        if event.type in (RECORDED, REPORTED):
            findings[event.key] = RecordedFinding.of(event)
        for mapping in event.move.map:
            findings[event.refers_to(mapping)] = findings[event.refers_to(mapping)].mapped(mapping)
    for event in events:
        for target in event.withdraws():
            if not event.resolved.own_only or principals.get(target) == event.principal:
                findings.pop(target, None)
    return list(findings.values())


def _finding(outline: Outline, settings: CaseState, said: RecordedFinding) -> Finding:
    if said.source is None:
        finding = settings.finding(outline, said)
        return finding._replace(run=finding.run and _exactly(finding.run))
    field = settings.rates_for(_exactly(said.source), said.node)
    rates = settings.updates[field].value if field else None
    report = read_report(outline, said.source, said.node, str(said.state), rates)
    return report._replace(source=_exactly(said.source))
