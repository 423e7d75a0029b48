"""Information sources: a witness, a sensor, a report. What one says is a likelihood finding."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from services.errors import InputError, suggestion, within
from services.messages import joined, say
from services.reasoning.findings import Finding
from services.reasoning.outline import Node, Outline
from services.reasoning.typed import Scale, distribution, probability, read_scale
from services.vocabulary import bare
from services.wording import quoted

# `true_positive` and `false_positive`, or `says`: for each real state, what the source would say.
Rates = Mapping[str, Any]
RATE_FIELDS = ("true_positive", "false_positive", "says")


def check_source(outline: Outline, source: Mapping[str, Any]) -> None:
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
