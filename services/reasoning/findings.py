"""Findings, and the rules that decide when they count once, multiply or clash."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf, isclose, log
from typing import NamedTuple

from services.reasoning.outline import Outline
from services.vocabulary import bare


class Finding(NamedTuple):
    """A state or a likelihood, spelled and ordered as in the model; or None, if inconclusive."""

    node: str
    result: str | Mapping[str, float] | None
    run: str | None = None
    keep_open: bool = False
    source: str | None = None  # Who said so, if it is a report and not a test's result.

    @property
    def observation(self) -> tuple[str, str | None, str | None]:
        """Likelihoods multiply only where this differs."""
        return self.node, self.run and bare(self.run), self.source and bare(self.source)

    @property
    def weights(self) -> list[float]:
        """Empty unless it is a likelihood."""
        return list(self.result.values()) if isinstance(self.result, Mapping) else []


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
    for finding in findings:
        node, result, _, _, _ = finding
        if result is None:
            continue
        if isinstance(result, str):
            agrees = evidence.states.setdefault(node, result) == result
        elif (observation := finding.observation) in runs:
            agrees = proportional(runs[observation], finding.weights)
        else:
            runs[observation] = finding.weights
            evidence.likelihoods.setdefault(node, []).append(runs[observation])
            agrees = True
        if not agrees:
            evidence.clashes.append(node)
    return evidence


def proportional(one: Sequence[float], other: Sequence[float]) -> bool:
    def shape(weights: Sequence[float]) -> list[float]:
        top = log(max(weights) or 1)
        return [log(weight) - top if weight else -inf for weight in weights]

    pairs = zip(shape(one), shape(other), strict=True)
    return all(isclose(a, b, rel_tol=0, abs_tol=1e-9) for a, b in pairs)
