"""Test, wait, stop or drop, and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Any

from services.errors import listed, quoted
from services.reasoning.availability import Availability
from services.reasoning.findings import Evidence
from services.reasoning.gains import LEAST_UNCERTAINTY, ROUNDING
from services.reasoning.planning.bounds import out_of_reach
from services.reasoning.planning.live import telling_pair
from services.reasoning.planning.lookahead import Lookahead, lookaheads
from services.reasoning.question import Question, Threshold
from services.reasoning.ranking import MOST_NAMED, Entry, by_gain
from services.reasoning.survey import Survey
from services.reasoning.thresholds import Standing
from services.reasoning.wording import percent_in_doubt

Advice = dict[str, Any]


def least_worthwhile(question: Question, doubt: float) -> float:
    """What a gain must exceed, where the hypotheses have this much uncertainty."""
    return max(question.min_gain, ROUNDING) * doubt if doubt >= LEAST_UNCERTAINTY else inf


@dataclass
class Adviser:
    survey: Survey
    question: Question
    evidence: Evidence
    available: Availability

    @cached_property
    def views(self) -> list[Lookahead]:
        return lookaheads(self.survey, self.evidence)

    def advise(
        self, doubt: float, ranking: Sequence[Entry], standings: Sequence[Standing]
    ) -> Advice:
        """`doubt` is the uncertainty of the hypotheses."""
        if standings and (settled := self._settled(standings)):
            return settled | {"reason": settled["reason"] + self._still_open(standings, ranking)}
        question, available = self.question, self.available
        floor, held_back = least_worthwhile(question, doubt), list[str]()

        def removes(gain: float) -> str:
            share = f"{min(gain / doubt, 1) * 100:.3g}%"
            about = listed(question.hypotheses)
            beyond = ", beyond what the ordered tests will" * bool(available.ordered)
            return f"expected to remove {share} of the remaining uncertainty about {about}{beyond}."

        def reason_for(entry: Entry) -> str | None:
            test = entry["test"]
            gain = entry["marginal_score" if available.ordered else "information_gain"]
            if gain > floor:
                return f"{quoted(test)} is {removes(gain)}"
            for standing in (standing for standing in standings if test in standing.crossers):
                return f"A result of {quoted(test)} could cross {_name(standing.threshold)}."
            return None

        held = f"The limits{', or a result still awaited,' * bool(available.ordered)} hold back"
        # A better test that only awaits a result must not be given up for a lesser one.
        awaited: dict[str, str] = {}
        for entry in self._in_order_of_choice(ranking):
            if (reason := reason_for(entry)) is None:
                continue
            test = entry["test"]
            if available.can_start(test) and all(
                available.leaves_room(available.routes.reach(test), better)
                for better in awaited.values()
            ):
                passed = f" {held} {listed(held_back)}." * bool(held_back)
                return self._test(test, reason + passed) | awaited
            if (
                not awaited
                and available.ordered
                and available.fits(test)
                and available.fits_after_waiting(test)
            ):
                awaited = {"keeps_room_for": test}
            held_back.append(test)

        more = {}
        if not available.ordered and len(ranking) > 1 and floor < inf:
            tests = [entry["test"] for entry in by_gain(ranking)]
            search = telling_pair(self.views, available, tests, floor)
            if search.pair:
                first, second = search.pair
                reason = (
                    f"Together, {quoted(first)} and {quoted(second)} are {removes(search.gain)}"
                )
                return self._test(first, reason) | {"pair": search.pair}
            more = {"pair_search": "complete" if search.complete else "cut-short"}

        if held_back:
            reason = f"{held} every test worth doing: {listed(held_back)}."
        elif not ranking:
            reason = "No test is open."
        elif doubt == 0:
            reason = f"Under this model, the state of {listed(question.hypotheses)} is certain."
        elif floor == inf:
            reason = (
                f"The uncertainty left about {listed(question.hypotheses)} is under "
                f"{LEAST_UNCERTAINTY:g}, which is too little to compare tests by."
            )
        else:
            reason = (
                f"No open test{' or pair of tests' if more else ''} is expected to remove "
                f"more than {question.min_gain * 100:g}% of the remaining uncertainty"
                f"{', and no result could cross a threshold' if standings else ''}."
            )
        if more.get("pair_search") == "cut-short":
            reason += " The search for pairs was cut short; a plan looks further."
        if available.ordered:
            reason = f"Results are awaited for {listed(available.ordered)}. {reason}"
            return advice("wait", reason) | awaited
        return advice("stop", reason) | more

    def _in_order_of_choice(self, ranking: Sequence[Entry]) -> Sequence[Entry]:
        """The ranking, unless its scores leave out something that information gain sees."""
        question, available = self.question, self.available
        if any(ahead.bears_on(test) for test in available.ordered for ahead in self.views):
            return by_gain(ranking, field="marginal_score", for_the_cost=question.per_cost)
        if question.per_cost or question.method == "information-gain":
            return ranking
        informative = by_gain(ranking)
        best = next((each for each in informative if available.can_start(each["test"])), None)
        return informative if best and not best["score"] else ranking

    def _settled(self, standings: Sequence[Standing]) -> Advice | None:
        """Stop past a threshold for good, or drop if none can be reached."""
        question, available = self.question, self.available
        if any(standing.crossers for standing in standings):
            return None
        own = [standing for standing in standings if self._subject(standing.threshold)]
        for threshold, _, reached, _ in own:
            if reached:
                return advice(
                    "stop",
                    f"The case is past {_name(threshold)}; no single result could bring it back.",
                )
        to_come, reasons = [*(test.id for test in available.open), *available.ordered], []
        for threshold, *_ in own if to_come else ():
            name, wanted = self._subject(threshold) or ("", None)
            if wanted is None:
                return None
            ahead = self.views[question.hypotheses.index(name)]
            state = self.survey.model.outline.nodes[name].states.index(wanted)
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

    def _subject(self, threshold: Threshold) -> tuple[str, str | None] | None:
        """The case's hypothesis that a threshold is on, and the one state of it, if there is one.

        A member of an exclusion is a state of its group.
        """
        if threshold.node in self.question.hypotheses:
            return threshold.node, threshold.state
        outline = self.survey.model.outline
        member, group = outline.nodes[threshold.node], outline.group_of(threshold.node)
        if group is None or group not in self.question.hypotheses:
            return None
        return group, member.id if threshold.state == member.positive else None

    def _still_open(self, standings: Sequence[Standing], ranking: Sequence[Entry]) -> str:
        """A threshold on one hypothesis says nothing of the others that the case weighs."""
        settled = {subject[0] for each in standings if (subject := self._subject(each.threshold))}
        others = [
            name
            for name in self.question.hypotheses
            if name not in settled and any(entry.get("scores", {}).get(name) for entry in ranking)
        ]
        return f" Open tests could still tell about {listed(others)}." * bool(others)

    def _test(self, goal: str, reason: str) -> Advice:
        available = self.available
        if available.is_simple:
            return advice("test", reason, goal)
        test = available.limits.first_step(available.used, goal)
        reason += f" It needs {quoted(test)} first." * (test != goal)
        if lost := available.routes.rules_out(goal, MOST_NAMED):
            reason += f" Doing {quoted(goal)} rules out {listed(lost)}."
        return advice("test", reason, test) | ({"leads_to": goal} if test != goal else {})


def advice(action: str, reason: str, test: str | None = None) -> Advice:
    return {"action": action, "test": test, "reason": reason}


def _name(threshold: Threshold) -> str:
    return f"its threshold of {threshold.probability} for {threshold.node}={threshold.state}"
