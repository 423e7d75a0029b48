"""A case as version 0.1.0 read its events, so that what that version published can be checked."""

from collections.abc import Mapping, Sequence
from typing import Any

from services.cases.event import RECORDED, REPORTED, SOURCE_UPDATED, Event, Reference
from services.cases.snapshot import Snapshot
from services.cases.state import CaseState
from services.disclosure.reading import events_of, heading_of, making_sense, model_of
from services.reasoning.authoring.templates import expand
from services.reasoning.findings import Finding
from services.reasoning.outline import Outline
from services.reasoning.sources import read_report

ENGINE = "0.1.0"


def restore(bundle: Mapping[str, Any]) -> Snapshot:
    """The chain must have been checked."""
    with making_sense():
        events = events_of(bundle)
        state = CaseState(
            _as_sent(each) for each in events if each.type not in (RECORDED, REPORTED)
        )
        model, document = model_of(bundle, state.pin), bundle["models"][state.pin.digest]
        outline, changes = model.outline, {}
        if outline.is_framework and "hypothesis" not in document and not state.get("hypothesis"):
            changes["hypothesis"] = _without_alternatives(outline, expand(document))
        findings = [_finding(outline, state, data) for data in _in_force(events)]
        question = state.question(outline, changes)
        return Snapshot(heading_of(bundle), model, question, findings, (), state)


def _exactly(name: str) -> str:
    """Spelled so that letter case and spacing still set it apart."""
    return name.encode().hex()


def _as_sent(event: Event) -> Event:
    """A time in the future stood as it was."""
    event = event._replace(recorded_at=event.occurred_at or event.recorded_at)
    if event.type == SOURCE_UPDATED:
        return event._replace(data={**event.data, "source": _exactly(event.data["source"])})
    return event


def _without_alternatives(outline: Outline, document: Mapping[str, Any]) -> list[str] | None:
    main = [each["id"] for each in document["hypotheses"] if "alternative_to" not in each]
    return [next(iter(outline.nodes[name].parents), name) for name in main] or None


def _in_force(events: Sequence[Event]) -> list[dict[str, Any]]:
    """A withdrawal took only the finding that it named, and a move changed only what it mapped."""
    principals = {event.reference: event.principal for event in events}
    findings: dict[Reference, dict[str, Any]] = {}
    for event in events:
        if event.type in (RECORDED, REPORTED):
            findings[event.reference] = {**event.data, **event.resolved}
        for mapping in event.data.get("map", ()):
            finding = findings[event.refers_to(mapping)]
            if "state" in mapping or "likelihood" in mapping:
                finding.pop("state", None)
            finding.update(mapping)
    for event in events:
        for target in event.withdraws():
            if not event.resolved.get("own_only") or principals.get(target) == event.principal:
                findings.pop(target, None)
    return list(findings.values())


def _finding(outline: Outline, settings: CaseState, data: Mapping[str, Any]) -> Finding:
    if "source" not in data:
        finding = settings.finding(outline, data)
        return finding._replace(run=finding.run and _exactly(finding.run))
    source = _exactly(data["source"])
    field = settings.rates_for({**data, "source": source})
    rates = field and settings.get(field)
    report = read_report(outline, data["source"], data["node"], data["state"], rates)
    return report._replace(source=source)
