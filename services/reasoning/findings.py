"""Findings, and the rules that decide when they count once, multiply or clash."""

from collections.abc import Container, Iterable, Mapping, Sequence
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
    source: str | None = None  # Who said so, if it is a report and not a test's result.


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

    def on(self, nodes: Container[str]) -> "Evidence":
        return Evidence(
            {node: state for node, state in self.states.items() if node in nodes},
            {node: runs for node, runs in self.likelihoods.items() if node in nodes},
        )


def combine(findings: Iterable[Finding]) -> Evidence:
    evidence = Evidence()
    runs: dict[tuple[str, str | None, str | None], Sequence[float]] = {}
    for node, result, run, _, source in findings:
        if result is None:
            continue
        if isinstance(result, str):
            agrees = evidence.states.setdefault(node, result) == result
        elif (node, run, source) in runs:
            agrees = _proportional(runs[node, run, source], list(result.values()))
        else:
            runs[node, run, source] = list(result.values())
            evidence.likelihoods.setdefault(node, []).append(runs[node, run, source])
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
