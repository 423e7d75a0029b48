"""Findings, and the rules that decide when they count once, multiply or clash.

What a source says, be it a witness, a sensor or a report, is a finding too: a likelihood.
"""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from math import inf, isclose, log
from typing import NamedTuple

from weighbridge.domain.documents import Rates, SourceEntry
from weighbridge.domain.outline import Node, Outline
from weighbridge.domain.probabilities import Scale, distribution, probability, read_scale
from weighbridge.errors import InputError, suggestion, within
from weighbridge.messages import joined, say
from weighbridge.vocabulary import bare
from weighbridge.wording import quoted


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


RATE_FIELDS = tuple(Rates.__annotations__)


def check_source(outline: Outline, source: SourceEntry) -> None:
    if not source.keys().isdisjoint(RATE_FIELDS):
        check_rates(outline, source, None)
    for name, rates in source.get("indicators", {}).items():
        with within("indicators", name):
            check_rates(outline, rates, name)


def check_rates(outline: Outline, rates: Rates, indicator: str | None) -> None:
    scale = read_scale(outline.scale)
    if indicator is not None:
        _sayings(outline.node(indicator), rates, scale)
    elif "says" in rates:
        raise InputError("This goes with one indicator, whose states it names.", "says")
    else:
        _two_rates(rates, scale)


def read_report(
    outline: Outline, source: str, indicator: str, said: str, revised: Rates | None = None
) -> Finding:
    """`revised` is the case's own word on this source's reliability, if it has one."""
    with within("indicator"):
        node = outline.node(indicator)
    with within("state"):
        column = node.states.index(node.state(said))
    with within("source"):
        rates = revised or _model_rates(outline, source, indicator)
        rows = _sayings(node, rates, read_scale(outline.scale))
    likelihood = {state: row[column] for state, row in zip(node.states, rows, strict=True)}
    return Finding(indicator, likelihood, keep_open=True, source=source)


def _model_rates(outline: Outline, name: str, indicator: str) -> Rates:
    if name not in outline.sources:
        name = next((known for known in outline.sources if bare(known) == bare(name)), name)
    if name not in outline.sources:
        near = suggestion(name, outline.sources) if outline.sources else ""
        raise InputError(joined(say("no-source", source=name), near))
    source = outline.sources[name]
    rates: Rates = source.get("indicators", {}).get(indicator, source)
    if rates.keys().isdisjoint(RATE_FIELDS):
        raise InputError(say("source-unrated", source=name, node=indicator))
    return rates


def _two_rates(rates: Rates, scale: Scale) -> tuple[float, float]:
    with within("true_positive"):
        hit = probability(rates["true_positive"], scale)
    with within("false_positive"):
        false_alarm = probability(rates["false_positive"], scale)
        if hit == false_alarm and hit in (0, 1):
            raise InputError("With these rates the source could only ever say one thing.")
    return hit, false_alarm


def _sayings(node: Node, rates: Rates, scale: Scale) -> list[list[float]]:
    """A row for each real state: the chance that the source says each state."""
    if "says" in rates:
        with within("says"):
            given = node.by_state(rates["says"])
            rows = [
                distribution(node, given[s], scale, [], partial("The row for {}".format, quoted(s)))
                for s in given
            ]
            for state, column in zip(node.states, zip(*rows, strict=True), strict=True):
                if not any(column):
                    raise InputError(
                        f"With these rates the source could never say {quoted(state)}."
                    )
        return rows
    if len(node.states) != 2 or node.positive is None:
        raise InputError(say("rates-need-two-states", node=node.id))
    hit, false_alarm = _two_rates(rates, scale)
    rows = [[hit, 1 - hit], [false_alarm, 1 - false_alarm]]
    return rows if node.positive == node.states[0] else [row[::-1] for row in rows[::-1]]
