"""Results as text for a terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from tabulate import tabulate

from services.reasoning.model import Model
from services.reasoning.outline import Node, Outline
from services.reasoning.wording import percents

_ILLUSTRATIVE = "This model's probabilities are illustrative."
_MOST_OUTCOMES = 4


def table(rows: Sequence[Sequence[Any]], headers: Sequence[str]) -> str:
    return tabulate(rows, headers, disable_numparse=True)


def assessment_table(outline: Outline, assessment: Mapping[str, Any]) -> str:
    if assessment["status"] == "conflict":
        return conflict_text(assessment)
    hypothesis = outline.nodes[assessment["hypothesis"]]
    posterior = assessment["posteriors"][hypothesis.id]
    before, after = percents(assessment["prior"]), percents(posterior)
    rows = [(state, before[state], after[state]) for state in hypothesis.states]
    parts = [f"Hypothesis {_title(hypothesis)}", table(rows, ("State", "Prior", "Posterior"))]

    followed = hypothesis.positive or max(posterior, key=posterior.__getitem__)
    headers = ("#", "Test", assessment["method"], "Cost", f"P({hypothesis.id}={followed}) if")
    ranking = [
        (
            place,
            _title(outline.nodes[entry["test"]]),
            f"none: {entry['reason']}" if entry["score"] is None else f"{entry['score']:.6f}",
            f"{entry['cost']:g}",
            _outcomes(entry["outcomes"], followed),
        )
        for place, entry in enumerate(assessment["ranking"], 1)
    ]
    parts += [table(ranking, headers)] if ranking else []
    advice = assessment["advice"]
    parts.append(
        f"Advice: {advice['action']} {advice['test'] or ''}".strip() + f". {advice['reason']}"
    )
    return "\n\n".join(parts + [_ILLUSTRATIVE] * assessment["model"]["illustrative"])


def posteriors_table(model: Model, posteriors: Mapping[str, dict[str, float]]) -> str:
    rows = [
        ("" if place else _title(model.outline.nodes[name]), state, shown)
        for name, posterior in posteriors.items()
        for place, (state, shown) in enumerate(percents(posterior).items())
    ]
    text = table(rows, ("Node", "State", "Probability"))
    return f"{text}\n\n{_ILLUSTRATIVE}" if model.illustrative else text


def conflict_text(assessment: Mapping[str, Any]) -> str:
    return f"Conflict. {assessment['advice']['reason']}"


def _title(node: Node) -> str:
    # A label is free text, and must not be able to steer the terminal.
    label = "".join(each if each.isprintable() else " " for each in node.label or "")
    return f"{node.id}: {label}" if label else node.id


def _outcomes(outcomes: Mapping[str, Any], followed: str) -> str:
    shown = [
        f"{state}: {percents(outcome['posterior'])[followed]}"
        for state, outcome in outcomes.items()
        if outcome["posterior"]
    ]
    return ", ".join(shown[:_MOST_OUTCOMES]) + (", ..." if len(shown) > _MOST_OUTCOMES else "")
