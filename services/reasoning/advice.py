"""Test, wait, stop or drop, and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Any

from services.messages import coded, joined, say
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
from services.wording import in_doubt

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
            reason = joined(settled["reason"], self._still_open(standings, ranking))
            return advice(settled["action"], reason)
        question, available = self.question, self.available
        floor, held_back = least_worthwhile(question, doubt), list[str]()

        def removes(code: str, gain: float, **tests: str) -> str:
            return say(code, **tests, share=min(gain / doubt, 1), hypotheses=question.hypotheses)

        def reason_for(entry: Entry) -> str | None:
            test = entry["test"]
            gain = entry["marginal_score" if available.ordered else "information_gain"]
            if gain > floor:
                code = "test-gains-beyond-ordered" if available.ordered else "test-gains"
                return removes(code, gain, test=test)
            for standing in (standing for standing in standings if test in standing.crossers):
                return say("could-cross", test=test, **_named(standing.threshold))
            return None

        held = "held-back-or-awaited" if available.ordered else "held-back"
        # A better test that only awaits a result must not be given up for a lesser one.
        awaited: dict[str, str] = {}
        for entry in self._in_order_of_choice(ranking):
            if (why := reason_for(entry)) is None:
                continue
            test = entry["test"]
            if available.can_start(test) and all(
                available.leaves_room(available.routes.reach(test), better)
                for better in awaited.values()
            ):
                why = joined(why, say(held, tests=held_back)) if held_back else why
                return self._test(test, why) | awaited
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
                why = removes("pair-gains", search.gain, first=first, second=second)
                return self._test(first, why) | {"pair": search.pair}
            more = {"pair_search": "complete" if search.complete else "cut-short"}

        if held_back:
            reason = say(f"all-{held}", tests=held_back)
        elif not ranking:
            reason = say("none-open")
        elif doubt == 0:
            reason = say("certain", hypotheses=question.hypotheses)
        elif floor == inf:
            reason = say("nearly-certain", hypotheses=question.hypotheses, least=LEAST_UNCERTAINTY)
        else:
            code = "no-pair-gains" if more else "no-test-gains"
            reason = say(f"{code}-or-crosses" if standings else code, share=question.min_gain)
        if more.get("pair_search") == "cut-short":
            reason = joined(reason, say("pairs-cut-short"))
        if available.ordered:
            reason = joined(say("awaited", tests=available.ordered), reason)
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
                return advice("stop", say("past-threshold", **_named(threshold)))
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
            reasons.append(say("out-of-reach", bound=in_doubt(bound), **_named(threshold)))
        return advice("drop", joined(*reasons)) if reasons else None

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
        return say("others-open", hypotheses=others) if others else ""

    def _test(self, goal: str, reason: str) -> Advice:
        available = self.available
        if available.is_simple:
            return advice("test", reason, goal)
        test = available.limits.first_step(available.used, goal)
        if test != goal:
            reason = joined(reason, say("needs-first", test=test))
        if lost := available.routes.rules_out(goal, MOST_NAMED):
            reason = joined(reason, say("rules-out", test=goal, tests=lost))
        return advice("test", reason, test) | ({"leads_to": goal} if test != goal else {})


def advice(action: str, reason: str, test: str | None = None) -> Advice:
    return {"action": action, "test": test, "reason": reason, "messages": coded(reason)}


def _named(threshold: Threshold) -> dict[str, Any]:
    return {"threshold": threshold.probability, "claim": [threshold.node, threshold.state]}
