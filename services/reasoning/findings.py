"""Findings, and the rules that decide when they count once, multiply or clash."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf, isclose, log
from typing import NamedTuple

from services.reasoning.outline import Outline


class Finding(NamedTuple):
    """A state or a likelihood, spelled and ordered as in the model; or None, if inconclusive."""

    node: str
    result: str | Mapping[str, float] | None
    run: str | None = None
    keep_open: bool = False


def read_finding(
    outline: Outline,
    node: str,
    result: str | Mapping[str, float] | None,
    run: str | None = None,
    *,
    keep_open: bool = False,
) -> Finding:
    """Check a finding against the model. Only a likelihood can leave its test open."""
    if result is None:
        return Finding(outline.node(node).id, None)
    if isinstance(result, str):
        return Finding(node, outline.node(node).state(result))
    return Finding(node, outline.node(node).weights(result), run, keep_open)


@dataclass(slots=True)
class Evidence:
    """Findings with every repeat counted once. `clashes` lists nodes whose findings disagree."""

    states: dict[str, str] = field(default_factory=dict)
    likelihoods: dict[str, list[Sequence[float]]] = field(default_factory=dict)
    clashes: list[str] = field(default_factory=list)

    def on(self, nodes: Collection[str]) -> "Evidence":
        return Evidence(
            {node: self.states[node] for node in nodes if node in self.states},
            {node: self.likelihoods[node] for node in nodes if node in self.likelihoods},
        )


def combine(findings: Iterable[Finding]) -> Evidence:
    evidence = Evidence()
    runs: dict[tuple[str, str | None], Sequence[float]] = {}
    for node, result, run, _ in findings:
        if result is None:
            continue
        if isinstance(result, str):
            agrees = evidence.states.setdefault(node, result) == result
        elif (node, run) in runs:
            agrees = _proportional(runs[node, run], list(result.values()))
        else:
            runs[node, run] = list(result.values())
            evidence.likelihoods.setdefault(node, []).append(runs[node, run])
            agrees = True
        if not agrees:
            evidence.clashes.append(node)
    return evidence


def _proportional(one: Sequence[float], other: Sequence[float]) -> bool:
    def shape(weights: Sequence[float]) -> list[float]:
        top = log(max(weights))
        return [log(weight) - top if weight else -inf for weight in weights]

    pairs = zip(shape(one), shape(other), strict=True)
    return all(isclose(a, b, rel_tol=0, abs_tol=1e-9) for a, b in pairs)
