"""How far a table entry can move before another test is advised."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import exp, log

from services.reasoning.assessment import Assessor
from services.reasoning.explaining.lines import moved, rows_of
from services.reasoning.findings import Finding
from services.reasoning.inference import forget
from services.reasoning.model import Part
from services.reasoning.planning.setting import Setting

# How far from an entry, in natural log odds, the advice is tried before halving the gap.
_REACHES = (0.02, 0.1, 0.3, 0.7, 1.5, 3, 6, 12, 24)
_HALVINGS = 12


class Robustness:
    def __init__(self, setting: Setting, part: Part) -> None:
        """`part` is the hypothesis's, with the case's priors in its tables."""
        self._setting, self._part = setting, part
        self._advised = self._advised_with(part, setting.findings)

    def advice_holds(self, name: str, row: int, column: int) -> list[float]:
        part, value = self._part, float(rows_of(self._part, name)[row, column])

        def holds(x: float) -> bool:
            changed = part.with_table(name, moved(part.table(name), row, column, x))
            advised = self._advised_with(changed, self._setting.findings)
            forget(changed)
            return advised == self._advised

        return [_furthest(value, way, holds) for way in (-1, 1)]

    def advice_holds_for(self, report: Finding, row: int) -> list[float]:
        """For the chance of a source's report, if its node is in that row's state."""
        others = [each for each in self._setting.findings if each.observation != report.observation]
        weights = dict(
            zip(self._part.outline.nodes[report.node].states, report.weights, strict=True)
        )

        def holds(x: float) -> bool:
            changed = report._replace(result=weights | {list(weights)[row]: x})
            return self._advised_with(self._part, [*others, changed]) == self._advised

        return [_furthest(report.weights[row], way, holds) for way in (-1, 1)]

    def _advised_with(self, changed: Part, findings: Sequence[Finding]) -> str | None:
        model, question = self._setting.model, self._setting.question
        original = self._setting.survey.views[0].part
        model = replace(model, parts=[changed if p is original else p for p in model.parts])
        priors = {n: p for n, p in question.priors.items() if n not in changed.outline.nodes}
        assessment = Assessor(model, replace(question, priors=priors)).assess(findings)
        test: str | None = assessment["advice"]["test"]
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
