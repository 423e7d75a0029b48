"""Test, wait, stop or drop, and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Literal

from weighbridge.analysis.inference import Reasoner
from weighbridge.analysis.lookahead import Lookahead, lookaheads, telling_pair
from weighbridge.analysis.ranking import LEAST_UNCERTAINTY, MOST_NAMED, ROUNDING, by_gain
from weighbridge.analysis.thresholds import Crossers, out_of_reach
from weighbridge.domain.assessment import Advice, RankedTest
from weighbridge.domain.findings import Evidence
from weighbridge.domain.limits import Availability
from weighbridge.domain.settings import Question, Threshold
from weighbridge.domain.shapes import Document
from weighbridge.messages import coded, joined, say
from weighbridge.wording import in_doubt


def least_worthwhile(question: Question, doubt: float) -> float:
    """What a gain must exceed, where the hypotheses have this much uncertainty."""
    return max(question.min_gain, ROUNDING) * doubt if doubt >= LEAST_UNCERTAINTY else inf


@dataclass
class Adviser:
    reasoner: Reasoner
    question: Question
    evidence: Evidence
    available: Availability

    @cached_property
    def views(self) -> list[Lookahead]:
        return lookaheads(self.reasoner, self.evidence)

    def advise(
        self, doubt: float, ranking: Sequence[RankedTest], thresholds: Sequence[Crossers]
    ) -> Advice:
        """`doubt` is the uncertainty of the hypotheses."""
        if thresholds and (settled := self._settled(thresholds)):
            reason = joined(settled.reason, self._still_open(thresholds, ranking))
            return Advice.to(settled.action, reason)
        question, available = self.question, self.available
        floor, held_back = least_worthwhile(question, doubt), list[str]()

        def removes(code: str, gain: float, **tests: str) -> str:
            return say(code, **tests, share=min(gain / doubt, 1), hypotheses=question.hypotheses)

        def reason_for(entry: RankedTest) -> str | None:
            test = entry.test
            gain = entry.further_gain
            if gain > floor:
                code = "test-gains-beyond-ordered" if available.ordered else "test-gains"
                return removes(code, gain, test=test)
            for each in (each for each in thresholds if test in each.tests):
                return say("could-cross", test=test, **_named(each.threshold))
            return None

        held = "held-back-or-awaited" if available.ordered else "held-back"
        # A better test that only awaits a result must not be given up for a lesser one.
        awaited: str | None = None
        for entry in self._in_order_of_choice(ranking):
            if (why := reason_for(entry)) is None:
                continue
            test = entry.test
            if available.can_start(test) and (
                awaited is None or available.leaves_room(available.routes.reach(test), awaited)
            ):
                why = joined(why, say(held, tests=held_back)) if held_back else why
                return self._test(test, why, keeps_room_for=awaited)
            if (
                not awaited
                and available.ordered
                and available.fits(test)
                and available.fits_after_waiting(test)
            ):
                awaited = test
            held_back.append(test)

        pair_search: Literal["complete", "cut-short"] | None = None
        if not available.ordered and len(ranking) > 1 and floor < inf:
            tests = [entry.test for entry in by_gain(ranking)]
            search = telling_pair(self.views, available, tests, floor)
            if search.pair:
                first, second = search.pair
                why = removes("pair-gains", search.gain, first=first, second=second)
                return self._test(first, why, pair=search.pair)
            pair_search = "complete" if search.complete else "cut-short"

        if held_back:
            reason = say(f"all-{held}", tests=held_back)
        elif not ranking:
            reason = say("none-open")
        elif doubt == 0:
            reason = say("certain", hypotheses=question.hypotheses)
        elif floor == inf:
            reason = say("nearly-certain", hypotheses=question.hypotheses, least=LEAST_UNCERTAINTY)
        else:
            code = "no-pair-gains" if pair_search else "no-test-gains"
            reason = say(f"{code}-or-crosses" if thresholds else code, share=question.min_gain)
        if pair_search == "cut-short":
            reason = joined(reason, say("pairs-cut-short"))
        if available.ordered:
            reason = joined(say("awaited", tests=available.ordered), reason)
            return Advice.to("wait", reason).replace(keeps_room_for=awaited)
        return Advice.to("stop", reason).replace(pair_search=pair_search)

    def _in_order_of_choice(self, ranking: Sequence[RankedTest]) -> Sequence[RankedTest]:
        """The ranking, unless its scores leave out something that information gain sees."""
        question, available = self.question, self.available
        ordered = available.ordered
        if ordered and any(ahead.bears_on(test) for test in ordered for ahead in self.views):
            return by_gain(ranking, for_the_cost=question.per_cost)
        if question.per_cost or question.method == "information-gain":
            return ranking
        informative = by_gain(ranking)
        best = next((each for each in informative if available.can_start(each.test)), None)
        return informative if best and not best.score else ranking

    def _settled(self, thresholds: Sequence[Crossers]) -> Advice | None:
        """Stop past a threshold for good, or drop if none can be reached."""
        question, available = self.question, self.available
        if any(each.tests for each in thresholds):
            return None
        own = [each.threshold for each in thresholds if self._subject(each.threshold)]
        for threshold in own:
            if threshold.reached:
                return Advice.to("stop", say("past-threshold", **_named(threshold)))
        to_come, reasons = [*(test.id for test in available.open), *available.ordered], []
        for threshold in own if to_come else ():
            name, wanted = self._subject(threshold) or ("", None)
            if wanted is None:
                return None
            ahead = self.views[question.hypotheses.index(name)]
            state = self.reasoner.model.outline.nodes[name].states.index(wanted)
            bound = out_of_reach(
                ahead, self.evidence, question.priors, to_come, state, threshold.edge
            )
            if bound is None:
                return None
            reasons.append(say("out-of-reach", bound=in_doubt(bound), **_named(threshold)))
        return Advice.to("drop", joined(*reasons)) if reasons else None

    def _subject(self, threshold: Threshold) -> tuple[str, str | None] | None:
        """The case's hypothesis that a threshold is on, and the one state of it, if there is one.

        A member of an exclusion is a state of its group.
        """
        if threshold.node in self.question.hypotheses:
            return threshold.node, threshold.state
        outline = self.reasoner.model.outline
        member, group = outline.nodes[threshold.node], outline.group_of(threshold.node)
        if group is None or group not in self.question.hypotheses:
            return None
        return group, member.id if threshold.state == member.positive else None

    def _still_open(self, thresholds: Sequence[Crossers], ranking: Sequence[RankedTest]) -> str:
        """A threshold on one hypothesis says nothing of the others that the case weighs."""
        settled = {subject[0] for each in thresholds if (subject := self._subject(each.threshold))}
        others = [
            name
            for name in self.question.hypotheses
            if name not in settled and any((entry.scores or {}).get(name) for entry in ranking)
        ]
        return say("others-open", hypotheses=others) if others else ""

    def _test(
        self,
        goal: str,
        reason: str,
        *,
        pair: Sequence[str] | None = None,
        keeps_room_for: str | None = None,
    ) -> Advice:
        available, test = self.available, goal
        if not available.is_simple:
            test = available.limits.first_step(available.used, goal)
            if test != goal:
                reason = joined(reason, say("needs-first", test=test))
            if lost := available.routes.rules_out(goal, MOST_NAMED):
                reason = joined(reason, say("rules-out", test=goal, tests=lost))
        leads_to = goal if test != goal else None
        return Advice("test", test, reason, coded(reason), pair, leads_to, keeps_room_for)


def _named(threshold: Threshold) -> Document:
    return {"threshold": threshold.probability, "claim": [threshold.node, threshold.state]}
