"""A stored case as its readers see it: in a list, in full, or on an examiner's worksheet."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import chain
from typing import Annotated, Literal, Self

import msgspec

from weighbridge.domain.assessment import Summary, leaders
from weighbridge.domain.case import CaseState
from weighbridge.domain.events import RECORDED, RETRACTED, UPDATED, OwnFinding, RecordedFinding
from weighbridge.domain.limits import Availability
from weighbridge.domain.outline import Outline, Test
from weighbridge.domain.rules import tests_only
from weighbridge.domain.settings import SETTINGS, Question, Terms, settings_in
from weighbridge.domain.shapes import Moment, Portable, Record, Weights, about, fields_of
from weighbridge.errors import InputError
from weighbridge.vocabulary import Action, CaseStatus

StandingStatus = Literal["ok", "conflict", "failed", "pending"]


@dataclass(frozen=True, kw_only=True)
class CaseSummary(Portable):
    id: str
    agency: str
    title: str | None
    reference: str | None
    status: CaseStatus
    model: str
    revision: int
    version: int
    head: str
    created_at: Moment
    updated_at: Moment


class Leader(Record):
    hypothesis: str
    label: str
    state: str
    state_label: str
    posterior: Weights
    tied: Annotated[bool, about("Another is as probable.")]


class BriefAdvice(Record):
    action: Action
    test: str | None
    label: str | None


class LabelledNode(Record):
    node: str
    label: str


class Standing(Record, omit_defaults=False):
    """Where the current version of a case stands. Older figures are never given."""

    status: StandingStatus
    leading: Leader | None = None
    advice: BriefAdvice | None = None
    conflict: list[LabelledNode] | None = None

    @classmethod
    def of(cls, outline: Outline, summary: Summary) -> Self:
        label, test = outline.label, summary.advice.test
        advice = BriefAdvice(summary.advice.action, test, test and label(test))
        if summary.conflict:
            nodes = [LabelledNode(name, label(name)) for name in summary.conflict.nodes]
            return cls(summary.status, None, advice, nodes)
        posteriors = summary.posteriors or {}
        first, *as_probable = leaders(outline, posteriors)
        name, state = first.hypothesis, first.state
        words = label(name), state, outline.state_label(state)
        return cls(
            summary.status, Leader(name, *words, posteriors[name], bool(as_probable)), advice
        )


@dataclass(frozen=True, kw_only=True)
class ListedCase(CaseSummary):
    standing: Standing


class CaseTest(Test, frozen=True, kw_only=True):
    status: Annotated[str, about("open, ordered, done, unavailable or excluded.")]


def case_tests(question: Question, available: Availability) -> list[CaseTest]:
    return [CaseTest(**fields_of(t), status=available.statuses[t.id]) for t in question.tests]


@dataclass(frozen=True, kw_only=True, eq=False)
class CaseDetails(Terms, CaseSummary):
    restricted_to: list[str] | None
    hypothesis: str
    spent: Annotated[float, about("On tests ordered or done.")]
    unfit: Annotated[list[str], about("Settings that do not fit the model. Defaults are shown.")]
    tests: list[CaseTest]
    findings: list[RecordedFinding]

    @classmethod
    def of(cls, summary: CaseSummary, outline: Outline, state: CaseState) -> Self:
        question, unfit = _what_fits(state, outline)
        available = Availability(outline, question, state.findings(outline))
        return cls(
            **vars(summary),
            **{each.name: getattr(question, each.name) for each in fields(Terms)},
            restricted_to=state.fields.get("restricted_to"),
            hypothesis=question.hypothesis,
            spent=available.used.cost,
            unfit=unfit,
            tests=case_tests(question, available),
            findings=list(state.register.in_force.values()),
        )


def _what_fits(state: CaseState, outline: Outline) -> tuple[Question, list[str]]:
    """A case from 0.1.0 can hold settings that its model lacks. It must open, to be mended."""
    unfit: list[str] = []
    while True:
        try:
            return state.question(outline, settings_in(dict.fromkeys(unfit))), unfit
        except InputError as error:
            field = next(iter(error.path), None)
            setting = "priors" if field == "prior" else str(field)
            if setting in unfit or setting not in SETTINGS:
                raise
            unfit.append(setting)


class SourceReport(Record):
    event: str
    sender: str
    source: str
    indicator: str
    state: str
    likelihood: Annotated[Weights, about("For each real state, the chance that it says this.")]


def source_reports(outline: Outline, state: CaseState) -> list[SourceReport]:
    reports = []
    for said in state.register.in_force.values():
        if said.source and said.state:
            weights = state.finding(outline, said).weights
            likelihood = dict(zip(outline.nodes[said.node].states, weights, strict=True))
            whose = said.event, said.sender, said.source
            reports.append(SourceReport(*whose, said.node, said.state, likelihood))
    return reports


class WorksheetTest(Record):
    id: str
    label: str | None
    states: Sequence[str]


class Worksheet(Record):
    """What an examiner may know of a case: its tests, and what they themselves have sent."""

    id: str
    version: int
    tests: list[WorksheetTest]
    sent: list[OwnFinding]

    @classmethod
    def of(cls, summary: CaseSummary, outline: Outline, state: CaseState, principal: str) -> Self:
        """Nothing here depends on what others found. A correction shows only if it is retracted."""
        tests, register, sent = tests_only(outline, state.fields).nodes, state.register, []
        for key, (event, finding) in register.entries.items():
            if event.type != RECORDED or event.principal != principal:
                continue
            retracted = False
            if withdrawals := register.withdrawals_of(key):
                if any(each.principal == principal for each in withdrawals):
                    continue
                later = chain.from_iterable(map(register.withdrawals_of, register.lineage(key)))
                retracted = any(each.type in (RETRACTED, UPDATED) for each in later)
            stated = fields_of(finding, recorded_at=event.recorded_at, retracted=retracted)
            if finding.node not in tests:  # A mapping put it there, and its node stays unseen.
                hidden = ("node", "state", "likelihood", "inconclusive")
                stated |= {name: event.data.get(name) for name in hidden}
            sent.append(msgspec.convert(stated, OwnFinding))
        shown = [WorksheetTest(node.id, node.label, node.states) for node in tests.values()]
        return cls(summary.id, summary.version, shown, sent)
