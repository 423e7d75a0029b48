"""Answers as text for a terminal."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from tabulate import tabulate

from weighbridge.domain.assessment import (
    ILLUSTRATIVE,
    SEPARATE,
    Assessment,
    CaseAnswer,
    Conflict,
    NodeBeliefs,
    Outcome,
)
from weighbridge.domain.explanation import SENSITIVITY_HEADERS, Explanation, StateRatio
from weighbridge.domain.lab_rows import ImportReport
from weighbridge.domain.model import CompiledModel
from weighbridge.domain.outline import Node, Outline
from weighbridge.domain.plans import Batch, Plan, PlanStep, TestSequence, Triage
from weighbridge.domain.reviews import Audit, Comparison, Learning
from weighbridge.domain.settings import as_claim, percent_of, total
from weighbridge.wording import amount, gain_in_words, in_doubt, listed, percent, percents, points

_MOST_OUTCOMES = 4
MOST_STATES = 20
MOST_LINES_OF_A_TREE = 200


def table(rows: Sequence[Sequence[object]], headers: Sequence[str]) -> str:
    return tabulate(rows, headers, disable_numparse=True) if rows else ""


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def case_text(model: CompiledModel, answer: CaseAnswer) -> str:
    outline = model.outline
    match answer:
        case Assessment(conflict=Conflict()) | NodeBeliefs(conflict=Conflict()) if answer.advice:
            return f"Conflict. {answer.advice.reason}"
        case Assessment():
            text = _assessment(outline, answer)
        case NodeBeliefs():
            text = _beliefs(outline, answer.beliefs or {}, "Node")
        case Audit():
            text = _audit(answer)
        case TestSequence():
            text = _sequence(outline.nodes[answer.hypothesis], answer)
        case Plan(tree=PlanStep() as tree):
            text = paragraphs(_tree(tree), answer.verdict)
        case Batch(tests=[_, *_]):
            text = paragraphs(f"Send together: {', '.join(answer.tests)}.", answer.verdict)
        case Plan() | Batch():
            text = answer.advice.instead_of_a_plan
        case Explanation():
            text = _explanation(answer)
    return paragraphs(
        text, SEPARATE * outline.has_separate_hypotheses, ILLUSTRATIVE * model.illustrative
    )


def _assessment(outline: Outline, assessment: Assessment) -> str:
    hypothesis, others = outline.nodes[assessment.hypothesis], dict(assessment.posteriors or {})
    posterior, ranked = others.pop(hypothesis.id), assessment.ranking or []
    before, after = percents(assessment.prior), percents(posterior)
    followed = hypothesis.positive or max(posterior, key=posterior.__getitem__)
    headers = ("#", "Test", assessment.method, "Cost", f"P({hypothesis.id}={followed}) if")
    has_remarks = any(entry.remarks for entry in ranked)
    ranking = [
        (
            place,
            _title(outline.nodes[entry.test]),
            f"none: {entry.reason}" if entry.score is None else gain_in_words(entry.score),
            amount(entry.whole_cost),
            _outcomes(entry.outcomes, followed),
            *[entry.remarks] * has_remarks,
        )
        for place, entry in enumerate(ranked, 1)
    ]
    return paragraphs(
        f"Hypothesis {_title(hypothesis)}",
        table(
            [(s, before[s], after[s]) for s in hypothesis.states], ("State", "Prior", "Posterior")
        ),
        _beliefs(outline, others, "Other hypotheses"),
        table(ranking, (*headers, *["Also"] * has_remarks)),
        assessment.advice.sentence,
    )


def _outcomes(outcomes: Mapping[str, Outcome], followed: str) -> str:
    shown = [
        f"{state}: {percents(o.posterior)[followed]}"
        for state, o in outcomes.items()
        if o.posterior
    ]
    return ", ".join(shown[:_MOST_OUTCOMES]) + (", ..." if len(shown) > _MOST_OUTCOMES else "")


def _title(node: Node) -> str:
    # A label is free text, and must not be able to steer the terminal.
    label = "".join(each if each.isprintable() else " " for each in node.label or "")
    return f"{node.id}: {label}" if label else node.id


def _beliefs(outline: Outline, posteriors: Mapping[str, dict[str, float]], heading: str) -> str:
    rows = [
        ("" if place else _title(outline.nodes[name]), state, shown)
        for name, posterior in posteriors.items()
        for place, (state, shown) in enumerate(percents(posterior).items())
    ]
    return table(rows, (heading, "State", "Probability"))


def _audit(audit: Audit) -> str:
    rows = [
        (
            each.indicator,
            ", ".join(each.hypotheses),
            "can rule a state out"
            if each.likelihood_ratio is None
            else f"{each.likelihood_ratio:.4g}",
            f"{'' if each.exact else 'at most '}{each.shift * 100:.1f} points",
        )
        for each in audit.impacts
    ]
    return paragraphs(
        audit.heading,
        "\n".join(f"- {remark.text}" for remark in audit.remarks),
        table(rows, ("Indicator", "Hypothesis", "Greatest ratio", "Greatest shift")),
    )


def _sequence(hypothesis: Node, found: TestSequence) -> str:
    state = hypothesis.positive or hypothesis.states[0]
    rows = [
        (
            number,
            step.test,
            gain_in_words(step.score),
            step.result or "(not assumed)",
            percents(step.posterior)[state],
            "stop here" * (number == found.stop_after),
        )
        for number, step in enumerate(found.steps, 1)
    ]
    text = table(rows, ("#", "Test", found.method, "Result", f"P({hypothesis.id}={state})", ""))
    if found.ceiling is None:
        return text or "No test is open."
    ceiling = rows[-1][4] if rows else percent(in_doubt(found.ceiling))
    return paragraphs(
        text, f"With every test {found.assume}: {ceiling}. Other results may go further."
    )


def _tree(root: PlanStep) -> str:
    def lines(tree: PlanStep, indent: str) -> Iterator[str]:
        chances = tree.probabilities
        for state, then in tree.outcomes.items():
            if chances is None or chances.get(state):
                odds = f" ({percents(chances)[state]})" if chances else ""
                yield f"{indent}if {state}{odds}: {step(then)}"
                yield from lines(then, f"{indent}    ") if then else ()

    def step(tree: PlanStep | None) -> str:
        return "stop" if tree is None else f"{'await' if tree.ordered else 'do'} {tree.test}"

    shown = [step(root), *islice(lines(root, "    "), MOST_LINES_OF_A_TREE + 1)]
    if len(shown) > MOST_LINES_OF_A_TREE + 1:
        shown[-1] = "    ... (--json has the whole tree)"
    return "\n".join(shown)


def _explanation(found: Explanation) -> str:
    first = found.likelihood_ratio.propositions[0]
    before, after = percent_of(found.prior, first), percent_of(found.posterior, first)
    weights = [
        (w.node, w.said, w.figure, f"{points(total(w.posterior_change, first))} points")
        for w in found.weights
    ]
    return paragraphs(
        found.likelihood_ratio.sentence,
        _ratios(found.ratios, found.posterior),
        f"As an aid to investigation: from a prior of {before}, "
        f"P({as_claim(first, found.hypothesis)}) is now {after}.",
        table(weights, ("Finding", "Result", "log10 ratio", "Posterior")),
        *found.caveats,
        table([each.row for each in found.sensitivities], SENSITIVITY_HEADERS),
    )


def _ratios(ratios: Mapping[str, StateRatio], posterior: Mapping[str, float]) -> str:
    """Two states have only the one ratio, which has been given."""
    if len(ratios) == 2:
        return ""
    shown = set(sorted(ratios, key=lambda state: -posterior[state])[:MOST_STATES])
    rows = [(state, each.figure, each.verdict) for state, each in ratios.items() if state in shown]
    more = f"\nThese are the {len(rows)} most probable of {len(ratios):,} states; --json has all."
    text = table(rows, ("State", "Ratio against all the others", ""))
    return text + more * (len(rows) < len(ratios))


def triage_text(found: Triage) -> str:
    rows = [
        (
            i.case,
            f"{i.priority:g}",
            ", ".join(i.tests),
            amount(i.cost),
            gain_in_words(i.expected_gain),
        )
        for i in found.items
    ]
    lines = [
        found.verdict,
        *[f"No case has the tests {listed(found.unknown_tests)}."] * bool(found.unknown_tests),
        *(f"Left out: {each.case}. {each.reason}" for each in found.skipped),
    ]
    return paragraphs(
        table(rows, ("Case", "Priority", "Tests", "Cost", "Expected gain")), "\n".join(lines)
    )


def comparison_text(found: Comparison) -> str:
    figures = ("mean_difference", "max_difference", "mean_divergence", "max_divergence")
    rows = [
        (name, *(f"{getattr(gaps, each):.4f}" for each in figures))
        for name, gaps in found.hypotheses.items()
    ]
    headers = ("Hypothesis", *(each.replace("_", " ").capitalize() for each in figures))
    return paragraphs(table(rows, headers), *found.sentences)


def learning_text(found: Learning) -> str:
    return paragraphs(*found.sentences, *(table(rows, headers) for headers, rows in found.tables))


def import_text(report: ImportReport) -> str:
    rows = [
        (row.row, row.case, row.node, row.state or row.likelihood or "inconclusive", row.status)
        for row in report.rows
    ]
    return paragraphs(
        table(rows, ("Row", "Case", "Node", "Finding", "Status")), "\n".join(report.sentences)
    )
