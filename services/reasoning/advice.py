"""Test, wait, stop or drop, and why."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log
from typing import Any

from services.errors import listed, quoted
from services.reasoning.availability import Availability
from services.reasoning.findings import Evidence
from services.reasoning.planning.bounds import out_of_reach
from services.reasoning.planning.live import telling_pair
from services.reasoning.planning.lookahead import Lookahead
from services.reasoning.question import Question, Threshold
from services.reasoning.survey import Survey
from services.reasoning.thresholds import Standing
from services.reasoning.wording import percent_in_doubt

Advice = dict[str, Any]
# Below this share of the uncertainty a gain is rounding, even if the case's `min_gain` is 0.
_ROUNDING = 1e-15


def entropy(posterior: Sequence[float]) -> float:
    """In the hypothesis's own base, so that it runs from 0 to 1."""
    return -sum([p * log(p) for p in posterior if p > 0]) / log(len(posterior))


@dataclass
class Adviser:
    survey: Survey
    question: Question
    evidence: Evidence
    available: Availability

    @cached_property
    def views(self) -> list[Lookahead]:
        asked = self.survey.views[: len(self.question.hypotheses)]
        return [Lookahead(self.survey, view, self.evidence) for view in asked]

    def advise(
        self,
        posteriors: Mapping[str, Mapping[str, float]],
        ranking: Sequence[Mapping[str, Any]],
        standings: Sequence[Standing],
    ) -> Advice:
        if standings and (settled := self._settled(standings)):
            return settled
        question, available = self.question, self.available
        uncertainty = sum([entropy(list(posterior.values())) for posterior in posteriors.values()])
        floor, held_back = max(question.min_gain, _ROUNDING) * uncertainty, list[str]()

        def removes(gain: float) -> str:
            share = f"{min(gain / uncertainty, 1) * 100:.3g}%"
            about = listed(question.hypotheses)
            return f"expected to remove {share} of the remaining uncertainty about {about}."

        for entry in ranking:
            test, gain = entry["test"], entry.get("marginal_score", entry["information_gain"])
            crossed = [standing.threshold for standing in standings if test in standing.crossers]
            if gain > floor > 0:
                reason = f"{quoted(test)} is {removes(gain)}"
            elif crossed:
                reason = f"A result of {quoted(test)} could cross {_name(crossed[0])}."
            else:
                continue
            if self._can_start(test):
                passed = f" The limits, or a result still awaited, hold back {listed(held_back)}."
                return self._test(test, reason + passed * bool(held_back))
            held_back.append(test)

        more = {}
        if not available.ordered and len(ranking) > 1 and floor > 0:
            by_gain = sorted(ranking, key=lambda entry: -entry["information_gain"])
            search = telling_pair(
                self.views, available, [entry["test"] for entry in by_gain], floor
            )
            if search.pair:
                first, second = search.pair
                reason = (
                    f"Together, {quoted(first)} and {quoted(second)} are {removes(search.gain)}"
                )
                return self._test(first, reason) | {"pair": search.pair}
            more = {"pair_search": "complete" if search.complete else "cut-short"}

        if held_back:
            reason = (
                "The limits, or a result still awaited, hold back every test worth doing: "
                f"{listed(held_back)}."
            )
        elif not ranking:
            reason = "No test is open."
        elif uncertainty == 0:
            reason = f"Under this model, the state of {listed(question.hypotheses)} is certain."
        else:
            reason = (
                f"No open test{' or pair of tests' if more else ''} is expected to remove "
                f"more than {question.min_gain * 100:g}% of the remaining uncertainty"
                f"{', and no result could cross a threshold' if standings else ''}."
            )
        if more.get("pair_search") == "cut-short":
            reason += " The search for pairs was cut short; a plan looks further."
        if available.ordered:
            return advice("wait", f"Results are awaited for {listed(available.ordered)}. {reason}")
        return advice("stop", reason) | more

    def _settled(self, standings: Sequence[Standing]) -> Advice | None:
        """Stop past a threshold for good, or drop if none can be reached."""
        question, available = self.question, self.available
        if any(standing.crossers for standing in standings):
            return None
        own = [standing for standing in standings if standing.threshold.node in question.hypotheses]
        for threshold, _, reached, _ in own:
            if reached:
                return advice(
                    "stop",
                    f"The case is past {_name(threshold)}; no single result could bring it back.",
                )
        to_come, reasons = [*(test.id for test in available.open), *available.ordered], []
        for threshold, *_ in own if to_come else ():
            ahead = self.views[question.hypotheses.index(threshold.node)]
            state = self.survey.model.outline.nodes[threshold.node].states.index(threshold.state)
            bound = out_of_reach(
                ahead, self.evidence, question.priors, to_come, state, threshold.edge
            )
            if bound is None:
                return None
            reasons.append(
                f"The case cannot reach {_name(threshold)}: no results of the remaining tests "
                f"give more than {percent_in_doubt(bound)}."
            )
        return advice("drop", " ".join(reasons)) if reasons else None

    def _can_start(self, test: str) -> bool:
        available, question = self.available, self.question
        if available.is_simple and question.budget is None and question.deadline is None:
            return True
        limits, used = available.limits, available.reach(test)
        first = limits.tests[limits.route(available.used, test)[0]]
        return (
            used is not None
            and limits.affords(used)
            and set(first.requires).isdisjoint(available.ordered)
        )

    def _test(self, goal: str, reason: str) -> Advice:
        available, test = self.available, goal
        if not available.is_simple:
            test = available.limits.route(available.used, goal)[0]
            reason += f" It needs {quoted(test)} first." * (test != goal)
            if lost := available.limits.rules_out(available.used, goal):
                reason += f" Doing it rules out {listed(lost)}."
        return advice("test", reason, test)


def advice(action: str, reason: str, test: str | None = None) -> Advice:
    return {"action": action, "test": test, "reason": reason}


def _name(threshold: Threshold) -> str:
    return f"its threshold of {threshold.probability} for {threshold.node}={threshold.state}"
