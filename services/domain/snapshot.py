"""A case at one version, as it is or as it is supposed to be, ready to reason about."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Annotated, TypeVar

from weighbridge.domain.assessment import Attention, CaseAnswer, Conflict, ModelUsed
from weighbridge.domain.case import CaseState
from weighbridge.domain.findings import Finding, read_finding
from weighbridge.domain.limits import Availability
from weighbridge.domain.model import CompiledModel
from weighbridge.domain.moves import left_behind
from weighbridge.domain.outline import Outline
from weighbridge.domain.register import Register, exhibit_of
from weighbridge.domain.settings import Question, Settings, place_prior, settings_in
from weighbridge.domain.shapes import Count, FrozenRecord, Name, Result, about
from weighbridge.errors import InputError, within
from weighbridge.messages import say
from weighbridge.wording import quoted

SEVERAL_EXHIBITS = "several-exhibits"
_SETTINGS = frozenset(Settings.__annotations__)

CaseAnswerT = TypeVar("CaseAnswerT", bound=CaseAnswer)


class WhatIf(Settings, total=False):
    findings: Annotated[
        Mapping[Name, Result | None],
        about("Each replaces what the case has for that node; null removes it."),
    ]
    keep_open: Annotated[
        bool | list[Name], about("The nodes whose likelihood leaves its test open. True: all.")
    ]
    version: Annotated[Count, about("The version to start from. Default: the current.")]


class Position(FrozenRecord, frozen=True):
    """A place in a stored case's chain."""

    case: str
    version: int
    head: str


class Snapshot:
    """`position` is None unless the service holds the case."""

    # The nodes whose recorded findings are set aside.
    replaced: Container[str] = ()

    def __init__(
        self, model: CompiledModel, state: CaseState, position: Position | None = None
    ) -> None:
        self.model, self.state, self.position = model, state, position

    @cached_property
    def question(self) -> Question:
        return self.state.question(self.model.outline)

    @cached_property
    def findings(self) -> Sequence[Finding]:
        return self.state.findings(self.model.outline)

    @cached_property
    def attention(self) -> list[Attention]:
        """The texts go out in webhooks and bundles, so they hold no free text."""
        register = self.state.register
        found = list(_doubted(register, self.replaced))
        if lost := left_behind(self.model.outline, self.state):
            found.append(Attention.of("left-behind", say("left-behind", nodes=lost), []))
        return [*found, *_several_exhibits(register, self.replaced)]

    @cached_property
    def is_posed(self) -> bool:
        """A model with no hypothesis has no question, but its nodes still have probabilities."""
        return bool(self.model.outline.hypothesis or self.state.fields)

    def supposing(self, what_if: WhatIf) -> "Snapshot":
        return _Supposed(self, what_if) if what_if.keys() - {"version"} else self

    def with_results(self, results: Iterable[Finding]) -> "Snapshot":
        """After bare results: states that correct nothing, and name no exhibit."""
        later = Snapshot(self.model, self.state, self.position)
        later.findings, later.attention = [*self.findings, *results], self.attention
        if self.is_posed:
            later.question = self.question
        return later

    def conflict_on(self, nodes: list[str]) -> Conflict:
        """With the recorded findings that a person must choose between."""
        recorded = {node for node in nodes if node not in self.replaced}
        findings = [each for each in self.state.register.in_force.values() if each.node in recorded]
        return Conflict(nodes, [each.event for each in findings], findings)

    def stamp(self, answer: CaseAnswerT) -> CaseAnswerT:
        """Say which case an answer is about, and what must be settled before it is trusted."""
        if position := self.position:
            answer.case, answer.version, answer.head = (
                position.case,
                position.version,
                position.head,
            )
        if answer.model is None:
            answer.model = ModelUsed(self.model.name, self.model.revision, self.model.illustrative)
        answer.heed(self.attention.copy())
        return answer


class _Supposed(Snapshot):
    def __init__(self, real: Snapshot, what_if: WhatIf) -> None:
        super().__init__(real.model, real.state, real.position)
        self._what_if, self.replaced = what_if, what_if.get("findings", ())
        self._real, self._has_settings = real, not _SETTINGS.isdisjoint(what_if)
        supposed = supposed_findings(real.model.outline, what_if)
        self.findings = [f for f in real.findings if f.node not in self.replaced] + supposed

    @cached_property
    def question(self) -> Question:
        if not self._has_settings:
            return self._real.question
        question = supposed_question(self.model.outline, self.state, self._what_if)
        return self._without_refunds(question) if "tests" in self._what_if else question

    def _without_refunds(self, question: Question) -> Question:
        """To leave out a test that has begun gives back no sample or money that it took."""
        outline = self.model.outline
        listed = {*question.hypotheses, *(test.id for test in question.tests)}
        try:
            real = self._real.question
        except InputError:  # Only the what-if makes a question of it.
            return question
        begun = Availability(outline, real, self.findings).begun - listed
        spent = {
            test.id: test.replace(requires=())
            for test in real.tests
            if test.id in begun and (test.samples or test.setup or question.budget is not None)
        }
        done = {name: "done" for name in spent if real.statuses.get(name) != "ordered"}
        tests = sorted([*question.tests, *spent.values()], key=lambda t: outline.position[t.id])
        return replace(
            question,
            tests=tests,
            statuses={**question.statuses, **done},
            samples={**real.samples, **question.samples},
            setups={**real.setups, **question.setups},
        )

    @cached_property
    def is_posed(self) -> bool:
        return self._real.is_posed or self._has_settings


def supposed_question(outline: Outline, state: CaseState, what_if: WhatIf) -> Question:
    changes, own = settings_in(what_if), state.fields
    if "prior" in what_if:
        hypothesis = what_if.get("hypothesis", own.get("hypothesis"))
        priors = changes.get("priors") or own.get("priors") or {}
        changes["priors"] = place_prior(outline, hypothesis, priors, what_if["prior"])
    return state.question(outline, changes)


def supposed_findings(outline: Outline, what_if: WhatIf) -> list[Finding]:
    results, kept = what_if.get("findings", {}), what_if.get("keep_open") or ()
    for node in () if kept is True else kept:
        if not isinstance(results.get(node), Mapping):
            raise InputError(f"`findings` has no likelihood for {quoted(node)}.", "keep_open")
    findings, stay_open = [], results if kept is True else set(kept)
    for node, result in results.items():
        with within("findings", node):
            finding = read_finding(outline, node, result, keep_open=node in stay_open)
        if result is not None:
            findings.append(finding)
    return findings


def _doubted(register: Register, replaced: Container[str]) -> Iterator[Attention]:
    kinds = {
        "original-retracted": register.doubted(),
        "older-report": register.overtaken(),
        "counted-twice": register.doubled(),
    }
    for code, pairs in kinds.items():
        for (event, finding), (other, _) in {pair[0].event.key: pair for pair in pairs}.values():
            if finding.node not in replaced:
                own = {"node": finding.node, "event": event.id, "sender": event.sender}
                text = say(code, **own, other_event=other.id, other_sender=other.sender)
                yield Attention.of(code, text, [event.id, other.id])


def _several_exhibits(register: Register, replaced: Container[str]) -> Iterator[Attention]:
    counts = Counter(node for node, _ in register.exhibits)
    events: dict[str, list[str]] = {n: [] for n in counts if counts[n] > 1 and n not in replaced}
    for reference, finding in register.in_force.items() if events else ():
        if finding.node in events and exhibit_of(finding):
            events[finding.node].append(reference.id)
    for node, ids in events.items():
        text = say(SEVERAL_EXHIBITS, node=node, count=counts[node])
        yield Attention.of(SEVERAL_EXHIBITS, text, ids)
