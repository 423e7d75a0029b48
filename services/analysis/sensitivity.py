"""The table entries that the likelihood ratio leans on most, and how far the advice holds."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from math import exp, inf, isfinite, isnan, log
from typing import Any, NamedTuple

import numpy as np

from weighbridge.analysis.assessor import Assessor
from weighbridge.analysis.inference import forget
from weighbridge.analysis.situation import Situation
from weighbridge.analysis.swings import Swinger, Swings, moved
from weighbridge.domain.explanation import Sensitivity
from weighbridge.domain.findings import Evidence, Finding, combine
from weighbridge.domain.model import Part
from weighbridge.domain.operations import Progress
from weighbridge.domain.outline import Node
from weighbridge.domain.settings import Propositions
from weighbridge.engine.network import Floats

MADE = "reported"


class WithReports(NamedTuple):
    """Each source's report as a node of its own, so that its rates are tried like any entry.

    `reports` has the finding that each added node stands for.
    """

    part: Part
    evidence: Evidence
    reports: Mapping[str, Finding]


def with_reports(part: Part, findings: Sequence[Finding]) -> WithReports:
    nodes = part.outline.nodes
    linked = [each for each in findings if each.node in nodes]
    distinct = {each.observation: each for each in linked if each.source}.values()
    # No model's node can have a control character in its id.
    reports = {f"\nreport {number}": each for number, each in enumerate(distinct)}
    evidence = combine(each for each in linked if not each.source)
    if not reports:
        return WithReports(part, evidence, reports)
    added = {name: Node(name, (MADE, "other"), (each.node,)) for name, each in reports.items()}
    tables = [np.array([[rate, 1 - rate] for rate in each.weights]) for each in reports.values()]
    return WithReports(
        Part.of({**nodes, **added}, [*part.network.tables, *tables]),
        replace(evidence, states=evidence.states | dict.fromkeys(reports, MADE)),
        reports,
    )


# How far from an entry, in natural log odds, the advice is tried before halving the gap.
_REACHES = (0.02, 0.1, 0.3, 0.7, 1.5, 3, 6, 12, 24)
_HALVINGS = 12


class Robustness:
    """How far a table entry can move before another test is advised."""

    def __init__(self, situation: Situation, part: Part) -> None:
        """`part` is the hypothesis's, with the case's priors in its tables."""
        self._situation, self._part = situation, part
        self._advised = self._advised_with(part, situation.findings)

    def advice_holds(self, name: str, row: int, column: int) -> list[float]:
        part, value = self._part, float(self._part.rows(name)[row, column])

        def holds(x: float) -> bool:
            changed = part.with_table(name, moved(part.table(name), row, column, x))
            advised = self._advised_with(changed, self._situation.findings)
            forget(changed)
            return advised == self._advised

        return [_furthest(value, way, holds) for way in (-1, 1)]

    def advice_holds_for(self, report: Finding, row: int) -> list[float]:
        """For the chance of a source's report, if its node is in that row's state."""
        others = [
            each for each in self._situation.findings if each.observation != report.observation
        ]
        weights = dict(
            zip(self._part.outline.nodes[report.node].states, report.weights, strict=True)
        )

        def holds(x: float) -> bool:
            changed = report._replace(result=weights | {list(weights)[row]: x})
            return self._advised_with(self._part, [*others, changed]) == self._advised

        return [_furthest(report.weights[row], way, holds) for way in (-1, 1)]

    def _advised_with(self, changed: Part, findings: Sequence[Finding]) -> str | None:
        model, question = self._situation.model, self._situation.question
        original = self._situation.reasoner.views[0].part
        model = replace(model, parts=[changed if p is original else p for p in model.parts])
        priors = {n: p for n, p in question.priors.items() if n not in changed.outline.nodes}
        return Assessor(model, replace(question, priors=priors)).assess(findings).advice.test


def _furthest(value: float, way: int, holds: Callable[[float], bool]) -> float:
    """The last value found, going this way, at which the advised test is still the same."""
    inside = min(max(value, 1e-12), 1 - 1e-12)
    start, good = log(inside / (1 - inside)), value
    for reach in (*_REACHES, 30 - way * start):
        bad = 1 / (1 + exp(-(start + way * reach)))
        if not holds(bad):
            break
        good = bad
    else:
        return float(way > 0)
    for _ in range(_HALVINGS):
        middle = (good + bad) / 2
        good, bad = (middle, bad) if holds(middle) else (good, middle)
    return good


# Of a row's entries that do the same, one above this is the least telling to show.
_NEARLY_CERTAIN = 0.99
_TIE = 1e-6


class _TableEntry(NamedTuple):
    node: Node
    row: int
    column: int
    plausible: list[float]
    log10_ratios: list[float]
    change: float
    slope: float


def sensitivities(
    situation: Situation, propositions: Propositions, most: int, progress: Progress
) -> list[Sensitivity]:
    """The entries that can change the log ratio most, one from a row at most.

    Those that move only the posterior come after them, steepest first. The case's own priors
    and the rates of its sources count as entries.
    """
    part, outline = situation.reasoner.views[0].part, situation.model.outline
    for name, prior in situation.question.priors.items():
        if name in part.outline.nodes:
            part = part.with_table(name, np.array(list(prior.values())))
    robustness = Robustness(situation, part)
    part, evidence, reports = with_reports(part, situation.findings)
    swinger = Swinger(part, situation.hypothesis, propositions, evidence)
    ratio, entries = swinger.log10_ratio, list[_TableEntry]()
    for node in map(part.outline.nodes.__getitem__, swinger.tables):
        # A member of an exclusion follows from its group; nobody chose those numbers.
        follows = node.id in outline.hypotheses and node.id not in outline.indicators
        if len(node.states) > 1 and not (follows and node.parents):
            table, swings = part.rows(node.id), swinger.swings(node.id)
            if node.id in reports:  # The chance of the report that was made, not of any other.
                table, swings = table[:, :1], Swings(*(each[:, :1] for each in swings))
            entries += _leading(node, table, swings, ratio, most)
    entries.sort(key=lambda each: (-_size(each.change), -abs(each.slope)))

    found = []
    for done, entry in enumerate(entries[:most]):
        progress(done / most)
        node, table = entry.node, part.table(entry.node.id)
        if report := reports.get(node.id):
            holds = robustness.advice_holds_for(report, entry.row)
        else:
            holds = robustness.advice_holds(node.id, entry.row, entry.column)
        places = np.unravel_index(entry.row, table.shape[:-1]) if node.parents else ()
        parents = zip(node.parents, places, strict=True)
        found.append(
            Sensitivity(
                node=report.node if report else node.id,
                state=node.states[entry.column],
                source=report.source if report else None,
                given={name: part.outline.nodes[name].states[int(at)] for name, at in parents},
                value=float(table[*places, entry.column]),
                range=entry.plausible,
                log10_ratio_range=[x if isfinite(x) else None for x in entry.log10_ratios],
                log10_ratio_change=entry.change if isfinite(ratio) else None,
                slope=entry.slope,
                advice_holds=holds,
            )
        )
    return found


def _size(change: Any) -> Any:
    """Rounded, so that the slope settles a tie, and not the last digits."""
    return np.round(np.abs(change), 8)


def _changes(swings: Swings, ratio: float) -> Floats:
    """The further that each entry moves the log10 ratio, up or down: infinite if it gives one."""
    if not isfinite(ratio):
        return np.where(np.isfinite(swings.least) | np.isfinite(swings.greatest), inf, 0.0)
    down, up = swings.least - ratio, swings.greatest - ratio
    changes = np.where(up > -down, up, down)
    return np.where(_size(changes) > 0, changes, 0.0)


def _leading(
    node: Node, table: Floats, swings: Swings, ratio: float, most: int
) -> Iterator[_TableEntry]:
    if isnan(ratio):  # No one ratio is approached as an entry nears its present value.
        unknown = np.full_like(table, np.nan)
        swings = swings._replace(least=unknown, greatest=unknown)
    changes = _changes(swings, ratio)
    sizes = np.where(changes.any(axis=1, keepdims=True), np.abs(changes), np.abs(swings.slope))
    best = sizes >= sizes.max(axis=1, keepdims=True) * (1 - _TIE)
    columns = (best * (1 + (table <= _NEARLY_CERTAIN))).argmax(axis=1)
    low, high, least, greatest, slope, change = (
        each[np.arange(len(table)), columns] for each in (*swings, changes)
    )
    for row in np.lexsort((-np.abs(slope), -_size(change)))[:most].tolist():
        if change[row] or slope[row]:
            yield _TableEntry(
                node,
                row,
                int(columns[row]),
                [float(low[row]), float(high[row])],
                [float(least[row]), float(greatest[row])],
                float(change[row]),
                float(slope[row]),
            )
