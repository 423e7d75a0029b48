"""The table entries that the posterior leans on most, and how far each can move.

When an entry moves, the rest of its row is rescaled to match; evenly, if the entry was 1.
"""

from collections.abc import Callable
from dataclasses import replace
from math import exp, log
from typing import Any

import numpy as np

from services.reasoning.assessment import Assessor
from services.reasoning.engine.network import Floats
from services.reasoning.inference import slopes_in
from services.reasoning.model import Part
from services.reasoning.planning.setting import Setting
from services.reasoning.progress import Progress

# How far from an entry, in natural log odds, the advice is tried before halving the gap.
_REACHES = (0.02, 0.1, 0.3, 0.7, 1.5, 3, 6, 12, 24)
_HALVINGS = 12


def sensitivities(
    setting: Setting, state: str, most: int, progress: Progress
) -> list[dict[str, Any]]:
    """The steepest entries, one from a row at most. The case's own priors count as entries."""
    original = setting.survey.views[0].part
    part = original
    for name, prior in setting.question.priors.items():
        if name in part.outline.nodes:
            part = _with_table(part, name, np.array(list(prior.values())))
    outline, names = setting.model.outline, list(part.outline.nodes)
    evidence = setting.evidence.on(part.outline.nodes)
    place = setting.hypothesis.states.index(state)
    posterior = setting.ahead.look({}).posterior

    steepest = []
    for at, derivative in slopes_in(part, setting.hypothesis.id, evidence).items():
        node = part.outline.nodes[names[at]]
        # A member of an exclusion follows from its group; nobody chose those numbers.
        if node.id in outline.hypotheses and node.id not in outline.indicators and node.parents:
            continue
        table = part.table(node.id).reshape(-1, len(node.states))
        derivative = derivative.reshape(*table.shape, -1)
        rest = np.delete(derivative, place, -1).sum(axis=-1)
        slopes = _with_row_rescaled(
            table,
            derivative[..., place] * np.delete(posterior, place).sum() - rest * posterior[place],
        )
        columns = (np.abs(slopes) * (1 - 1e-9 * np.arange(table.shape[1]))).argmax(axis=1)
        best = slopes[np.arange(len(table)), columns]
        for row in np.argsort(-np.abs(best), kind="stable")[:most].tolist():
            if abs(best[row]) > 1e-14 * posterior[place] * (1 - posterior[place]):
                steepest.append((float(best[row]), node, row, int(columns[row])))

    found = []
    advised = _advised(setting, original, part)
    for done, (slope, node, row, column) in enumerate(
        sorted(steepest, key=lambda each: -abs(each[0]))[:most]
    ):
        progress(done / most)
        table = part.table(node.id)
        value = float(table.reshape(-1, len(node.states))[row, column])

        def holds(
            x: float,
            name: str = node.id,
            table: Floats = table,
            at: tuple[int, int] = (row, column),
        ) -> bool:
            return (
                _advised(setting, original, _with_table(part, name, moved(table, *at, x)))
                == advised
            )

        places = np.unravel_index(row, table.shape[:-1]) if node.parents else ()
        given = {
            name: part.outline.nodes[name].states[int(at)]
            for name, at in zip(node.parents, places, strict=True)
        }
        entry = {
            "node": node.id,
            "state": node.states[column],
            "given": given,
            "value": value,
            "slope": slope,
        }
        found.append(entry | {"advice_holds": [_furthest(value, way, holds) for way in (-1, 1)]})
    return found


def _with_row_rescaled(table: Floats, partial: Floats) -> Floats:
    """From each entry's slope with the others fixed, its slope when they make room."""
    count = table.shape[1]
    if count == 1:
        return np.zeros_like(partial)
    others = 1 - np.eye(count)
    left = table @ others
    even = partial @ others / (count - 1)
    np.divide((table * partial) @ others, left, out=even, where=left > 0)
    slopes: Floats = partial - even
    return slopes


def moved(table: Floats, row: int, column: int, value: float) -> Floats:
    rows: Floats = table.reshape(-1, table.shape[-1]).copy()
    rows[row, column] = 0
    if not rows[row].any():
        rows[row] = np.arange(rows.shape[1]) != column
    rows[row] *= (1 - value) / rows[row].sum()
    rows[row, column] = value
    return rows.reshape(table.shape)


def _with_table(part: Part, name: str, table: Floats) -> Part:
    tables = list(part.network.tables)
    tables[part.outline.position[name]] = table
    return Part(part.outline, replace(part.network, tables=tuple(tables)))


def _advised(setting: Setting, original: Part, changed: Part) -> str | None:
    model, question = setting.model, setting.question
    model = replace(model, parts=[changed if part is original else part for part in model.parts])
    priors = {
        name: prior for name, prior in question.priors.items() if name not in changed.outline.nodes
    }
    test: str | None = Assessor(model, replace(question, priors=priors)).assess(setting.findings)[
        "advice"
    ]["test"]
    return test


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
