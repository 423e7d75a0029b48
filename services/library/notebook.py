"""Answers as a notebook shows them, and as DataFrames."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined

from weighbridge.domain.assessment import (
    ILLUSTRATIVE,
    Assessment,
    CaseAnswer,
    NodeBeliefs,
    Posteriors,
    RankedTest,
)
from weighbridge.domain.bundles import Check, Verification
from weighbridge.domain.documents import Difference, Differences
from weighbridge.domain.explanation import SENSITIVITY_HEADERS, Explanation, FindingWeight
from weighbridge.domain.lab_rows import ImportedRow, ImportReport
from weighbridge.domain.plans import (
    Batch,
    Plan,
    PlanStep,
    SequenceStep,
    TestSequence,
    Triage,
    TriageItem,
)
from weighbridge.domain.reviews import (
    Audit,
    CalibrationBin,
    Comparison,
    Gaps,
    Impact,
    Learning,
    ModelCheck,
    Zero,
)
from weighbridge.domain.shapes import Answer, Document, Record, Weights, fields_of, to_document
from weighbridge.wording import amount, gain_in_words, percent, percents

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_ROWS = 30
_TEMPLATES = Environment(
    loader=PackageLoader("weighbridge.library"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


class _Bar(NamedTuple):
    """`share` runs from 0 to 1; or, if it `swings` about the middle, from -1."""

    text: str
    share: float
    swings: bool = False


class _Table(NamedTuple):
    headers: Sequence[str]
    rows: Sequence[Sequence[object]]


class _Chance(Record):
    node: str
    state: str
    probability: float


class _BatchTest(Record):
    test: str


class _NamedGaps(Gaps):
    hypothesis: str


class _Branch(Record):
    """`after` has the results that lead to the test, and `probability` is their chance."""

    after: str
    probability: float
    test: str
    cost: float
    ordered: bool = False


def _branches(
    step: PlanStep | None, after: Sequence[str] = (), chance: float = 1
) -> Iterator[_Branch]:
    if step is None:
        return
    yield _Branch(", ".join(after), chance, step.test, step.cost, step.ordered)
    if step.probabilities is None:  # It only paves the way, so all its results lead to the same.
        yield from _branches(next(iter(step.outcomes.values())), [*after, step.test], chance)
    for state, share in (step.probabilities or {}).items():
        yield from _branches(step.outcomes[state], [*after, f"{step.test}={state}"], chance * share)


def _main_table(answer: Answer) -> tuple[type[Record], Sequence[Record]]:
    match answer:
        case Assessment():
            return RankedTest, answer.ranking or ()
        case NodeBeliefs():
            beliefs = (answer.beliefs or {}).items()
            return _Chance, [
                _Chance(node, *pair) for node, each in beliefs for pair in each.items()
            ]
        case TestSequence():
            return SequenceStep, answer.steps
        case Plan():
            return _Branch, list(_branches(answer.tree))
        case Batch():
            return _BatchTest, list(map(_BatchTest, answer.tests))
        case Triage():
            return TriageItem, answer.items
        case Explanation():
            return FindingWeight, answer.weights
        case Audit():
            return Impact, answer.impacts
        case ModelCheck():
            return Zero, answer.zeros
        case Comparison():
            gaps = answer.hypotheses.items()
            return _NamedGaps, [
                _NamedGaps(**fields_of(each), hypothesis=name) for name, each in gaps
            ]
        case Learning():
            return CalibrationBin, answer.after.bins if answer.after else ()
        case Differences():
            return Difference, answer.items
        case ImportReport():
            return ImportedRow, answer.rows
        case Verification():
            return Check, answer.checks
    raise TypeError(f"A {type(answer).__name__} has no table.")


def _plain_table(answer: Answer) -> _Table:
    """A column that only some answers have is left out where no row has it."""
    kind, records = _main_table(answer)
    rows: list[Document] = to_document(records)
    used = set[str]().union(*rows) - {"messages"}
    names = [f.name for f in msgspec.structs.fields(kind) if f.required or f.name in used]
    return _Table(names, [[row.get(name) for name in names] for row in rows])


def frame_of(answer: Answer) -> "DataFrame":
    from pandas import DataFrame

    headers, rows = _plain_table(answer)
    return DataFrame(rows, columns=headers)


def html_of(answer: Answer) -> str:
    parts = list(_parts(answer))
    if isinstance(answer, CaseAnswer):
        parts[:0] = (f"Needs attention: {each.text}" for each in answer.attention)
        parts += [ILLUSTRATIVE] * bool(answer.model and answer.model.illustrative)
    return _TEMPLATES.get_template("answer.html").render(parts=parts, most=MOST_ROWS)


def _chances(distribution: Mapping[str, float]) -> dict[str, _Bar]:
    return {
        state: _Bar(text, distribution[state]) for state, text in percents(distribution).items()
    }


def _beliefs(beliefs: Posteriors) -> _Table:
    rows = [(node, *pair) for node, each in beliefs.items() for pair in _chances(each).items()]
    return _Table(("Node", "State", "Probability"), rows)


def _before_and_after(hypothesis: str, prior: Weights, posterior: Weights) -> _Table:
    before, after = _chances(prior), _chances(posterior)
    states = sorted(after, key=lambda s: -posterior[s]) if len(after) > MOST_ROWS else after
    return _Table((hypothesis, "Prior", "Posterior"), [(s, before[s], after[s]) for s in states])


def _gains(gains: Sequence[float]) -> list[_Bar]:
    most = max(gains, default=0) or 1
    return [_Bar(gain_in_words(each), each / most) for each in gains]


def _parts(answer: Answer) -> Iterator[str | _Table]:
    match answer:
        case Assessment():
            yield from _assessment(answer)
        case NodeBeliefs():
            yield answer.advice.sentence if answer.advice else _beliefs(answer.beliefs or {})
        case Explanation():
            yield from _explanation(answer)
        case Plan():
            yield answer.verdict if answer.tree else answer.advice.instead_of_a_plan
            rows = [
                (
                    b.after or "(first)",
                    _Bar(percent(b.probability), b.probability),
                    f"await {b.test}" if b.ordered else b.test,
                    amount(b.cost),
                )
                for b in _branches(answer.tree)
            ]
            yield _Table(("After", "Chance of that", "Do", "Cost"), rows)
        case Batch():
            yield (
                f"Send together: {', '.join(answer.tests)}. {answer.verdict}"
                if answer.tests
                else answer.advice.instead_of_a_plan
            )
        case TestSequence():
            states = list(answer.steps[0].posterior)[:4] if answer.steps else []
            yield _Table(
                ("Test", "Result", *(f"P({answer.hypothesis}={state})" for state in states), ""),
                [
                    (
                        s.test,
                        s.result or "(not assumed)",
                        *map(_chances(s.posterior).get, states),
                        "stop here" * (at == answer.stop_after),
                    )
                    for at, s in enumerate(answer.steps, 1)
                ],
            )
        case Triage():
            yield answer.verdict
            bars = zip(answer.items, _gains([i.expected_gain for i in answer.items]), strict=True)
            yield _Table(
                ("Case", "Priority", "Tests", "Cost", "Expected gain"),
                [
                    (i.case, amount(i.priority), ", ".join(i.tests), amount(i.cost), bar)
                    for i, bar in bars
                ],
            )
            yield _Table(("Left out", "Why"), [(each.case, each.reason) for each in answer.skipped])
        case Learning():
            yield from answer.sentences
            yield from (_Table(*each) for each in answer.tables)
        case _:
            if isinstance(answer, Audit):
                yield from (answer.heading, *(remark.text for remark in answer.remarks))
            elif isinstance(answer, ModelCheck | Comparison | ImportReport):
                yield from answer.sentences
            yield _plain_table(answer)


def _assessment(answer: Assessment) -> Iterator[str | _Table]:
    if answer.origin == "what-if":
        yield "This is a what-if, and not where the case stands."
    yield answer.advice.sentence
    if answer.posteriors and answer.ranking is not None:
        others = dict(answer.posteriors)
        yield _before_and_after(answer.hypothesis, answer.prior, others.pop(answer.hypothesis))
        yield _beliefs(others)
        bars = zip(
            answer.ranking, _gains([each.information_gain for each in answer.ranking]), strict=True
        )
        has_scores = answer.method != "information-gain"
        yield _Table(
            ("Test", *[answer.method] * has_scores, "Information gain", "Cost", ""),
            [
                (
                    t.test,
                    *[gain_in_words(t.score)] * has_scores,
                    bar,
                    amount(t.whole_cost),
                    t.remarks,
                )
                for t, bar in bars
            ],
        )
    yield from answer.notes


def _explanation(answer: Explanation) -> Iterator[str | _Table]:
    yield answer.likelihood_ratio.sentence
    if len(answer.ratios) > 2:
        rows = [(state, each.figure, each.verdict) for state, each in answer.ratios.items()]
        yield _Table(("State", "Ratio against all the others", ""), rows)
    yield _before_and_after(answer.hypothesis, answer.prior, answer.posterior)
    most = max((abs(each.log10_ratio_change or 0) for each in answer.weights), default=0) or 1
    yield _Table(
        ("Finding", "Result", "log10 ratio"),
        [
            (w.node, w.said, _Bar(w.figure, (w.log10_ratio_change or 0) / most, swings=True))
            for w in answer.weights
        ],
    )
    yield from answer.caveats
    yield _Table(SENSITIVITY_HEADERS, [each.row for each in answer.sensitivities])
