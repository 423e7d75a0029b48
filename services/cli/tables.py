"""Results as text for a terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from tabulate import tabulate

from services.reasoning.assessment import SEPARATE
from services.reasoning.model import Model
from services.reasoning.outline import Node, Outline
from services.wording import amount, in_doubt, percent, percents

_ILLUSTRATIVE = "This model's probabilities are illustrative."
_MOST_OUTCOMES = 4


def table(rows: Sequence[Sequence[Any]], headers: Sequence[str]) -> str:
    return tabulate(rows, headers, disable_numparse=True)


def gain(score: float) -> str:
    """Near certainty every score is tiny, and six decimals would show them all as 0."""
    return f"{score:.3g}" if 0 < abs(score) < 1e-5 else f"{score:.6f}"


def assessment_table(outline: Outline, assessment: Mapping[str, Any]) -> str:
    if assessment["status"] == "conflict":
        return conflict_text(assessment)
    hypothesis = outline.nodes[assessment["hypothesis"]]
    posterior = assessment["posteriors"][hypothesis.id]
    before, after = percents(assessment["prior"]), percents(posterior)
    rows = [(state, before[state], after[state]) for state in hypothesis.states]
    parts = [f"Hypothesis {_title(hypothesis)}", table(rows, ("State", "Prior", "Posterior"))]

    others = {
        name: each for name, each in assessment["posteriors"].items() if name != hypothesis.id
    }
    parts += [_beliefs(outline, others, "Other hypotheses")] if others else []
    parts += [note for note in assessment["notes"] if note == SEPARATE]

    followed = hypothesis.positive or max(posterior, key=posterior.__getitem__)
    headers = ("#", "Test", assessment["method"], "Cost", f"P({hypothesis.id}={followed}) if")
    has_remarks = any(map(_remarks, assessment["ranking"]))
    ranking = [
        (
            place,
            _title(outline.nodes[entry["test"]]),
            f"none: {entry['reason']}" if entry["score"] is None else gain(entry["score"]),
            amount(entry.get("full_cost", entry["cost"])),
            _outcomes(entry["outcomes"], followed),
            *[_remarks(entry)] * has_remarks,
        )
        for place, entry in enumerate(assessment["ranking"], 1)
    ]
    parts += [table(ranking, (*headers, *["Also"] * has_remarks))] if ranking else []
    advice = assessment["advice"]
    parts.append(
        f"Advice: {advice['action']} {advice['test'] or ''}".strip() + f". {advice['reason']}"
    )
    return "\n\n".join(parts + [_ILLUSTRATIVE] * assessment["model"]["illustrative"])


def _remarks(entry: Mapping[str, Any]) -> str:
    remarks = [
        f"{field.replace('_', ' ')} {entry[field]:.4g}"
        for field in ("gain_per_cost", "marginal_score")
        if entry.get(field) is not None
    ]
    remarks += [
        f"{field.replace('_', ' ')} {', '.join(entry[field][:5])}{', ...' * bool(entry[field][5:])}"
        for field in ("needs", "rules_out")
        if entry.get(field)
    ]
    return "; ".join(remarks)


def _beliefs(outline: Outline, posteriors: Mapping[str, dict[str, float]], heading: str) -> str:
    rows = [
        ("" if place else _title(outline.nodes[name]), state, shown)
        for name, posterior in posteriors.items()
        for place, (state, shown) in enumerate(percents(posterior).items())
    ]
    return table(rows, (heading, "State", "Probability"))


def with_cautions(model: Model, *parts: str) -> str:
    cautions = [SEPARATE] * model.outline.has_separate_hypotheses + [
        _ILLUSTRATIVE
    ] * model.illustrative
    return "\n\n".join([*parts, *cautions])


def posteriors_table(model: Model, posteriors: Mapping[str, dict[str, float]]) -> str:
    return with_cautions(model, _beliefs(model.outline, posteriors, "Node"))


def audit_text(model: Model, audit: Mapping[str, Any]) -> str:
    leading = audit["tied"] or [audit["favoured"]]
    names = ", ".join(f"{each['hypothesis']}={each['state']}" for each in leading)
    heading = f"Favoured: none. These tie: {names}" if audit["tied"] else f"Favoured: {names}"
    rows = [
        (
            each["indicator"],
            ", ".join(each["hypotheses"]),
            "can rule a state out"
            if each["likelihood_ratio"] is None
            else f"{each['likelihood_ratio']:.4g}",
            f"{'' if each['exact'] else 'at most '}{each['shift'] * 100:.1f} points",
        )
        for each in audit["impacts"]
    ]
    return with_cautions(
        model,
        f"{heading}, at {percent(in_doubt(leading[0]['probability']))}.",
        "\n".join(f"- {remark['text']}" for remark in audit["remarks"]),
        table(rows, ("Indicator", "Hypothesis", "Greatest ratio", "Greatest shift")),
    )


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
