"""The table entries that the likelihood ratio leans on most."""

from collections.abc import Iterator
from math import inf, isfinite, isnan
from typing import Any, NamedTuple

import numpy as np

from services.reasoning.engine.network import Floats
from services.reasoning.explaining.lines import rows_of
from services.reasoning.explaining.reports import with_reports
from services.reasoning.explaining.robustness import Robustness
from services.reasoning.explaining.swings import Swinger, Swings
from services.reasoning.model import Part
from services.reasoning.outline import Node
from services.reasoning.planning.setting import Setting
from services.reasoning.progress import Progress
from services.reasoning.propositions import Propositions

# Of a row's entries that do the same, one above this is the least telling to show.
_NEARLY_CERTAIN = 0.99
_TIE = 1e-6


class _Entry(NamedTuple):
    node: Node
    row: int
    column: int
    plausible: list[float]
    log10_ratios: list[float]
    change: float
    slope: float


def sensitivities(
    setting: Setting, propositions: Propositions, most: int, progress: Progress
) -> list[dict[str, Any]]:
    """The entries that can change the log ratio most, one from a row at most.

    Those that move only the posterior come after them, steepest first. The case's own priors
    and the rates of its sources count as entries.
    """
    part, outline = setting.survey.views[0].part, setting.model.outline
    for name, prior in setting.question.priors.items():
        if name in part.outline.nodes:
            part = part.with_table(name, np.array(list(prior.values())))
    robustness = Robustness(setting, part)
    part, evidence, reports = with_reports(part, setting.findings)
    swinger = Swinger(part, setting.hypothesis, propositions, evidence)
    ratio, entries = swinger.log10_ratio, list[_Entry]()
    for node in map(part.outline.nodes.__getitem__, swinger.tables):
        # A member of an exclusion follows from its group; nobody chose those numbers.
        follows = node.id in outline.hypotheses and node.id not in outline.indicators
        if len(node.states) > 1 and not (follows and node.parents):
            table, swings = rows_of(part, node.id), swinger.swings(node.id)
            if node.id in reports:  # The chance of the report that was made, not of any other.
                table, swings = table[:, :1], Swings(*(each[:, :1] for each in swings))
            entries += _leading(node, table, swings, ratio, most)
    entries.sort(key=lambda each: (-_size(each.change), -abs(each.slope)))

    found = []
    for done, entry in enumerate(entries[:most]):
        progress(done / most)
        address = _address(part, entry)
        if report := reports.get(entry.node.id):
            address |= {"node": report.node, "source": report.source}
            holds = robustness.advice_holds_for(report, entry.row)
        else:
            holds = robustness.advice_holds(entry.node.id, entry.row, entry.column)
        found.append(
            {
                **address,
                "range": entry.plausible,
                "log10_ratio_range": [x if isfinite(x) else None for x in entry.log10_ratios],
                "log10_ratio_change": entry.change if isfinite(ratio) else None,
                "slope": entry.slope,
                "advice_holds": holds,
            }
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
) -> Iterator[_Entry]:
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
            yield _Entry(
                node,
                row,
                int(columns[row]),
                [float(low[row]), float(high[row])],
                [float(least[row]), float(greatest[row])],
                float(change[row]),
                float(slope[row]),
            )


def _address(part: Part, entry: _Entry) -> dict[str, Any]:
    node, table = entry.node, part.table(entry.node.id)
    places = np.unravel_index(entry.row, table.shape[:-1]) if node.parents else ()
    return {
        "node": node.id,
        "state": node.states[entry.column],
        "given": {
            name: part.outline.nodes[name].states[int(at)]
            for name, at in zip(node.parents, places, strict=True)
        },
        "value": float(table[*places, entry.column]),
    }
