"""Explains one hypothesis: the ratio, each finding's weight, and how well the findings fit."""

from collections.abc import Iterator, Sequence
from math import fsum, inf, isfinite, log, nan
from typing import Any, NamedTuple

import numpy as np

from weighbridge.analysis.assessor import prior_of
from weighbridge.analysis.inference import Inference
from weighbridge.analysis.sensitivity import sensitivities
from weighbridge.analysis.situation import Situation
from weighbridge.analysis.swings import log_sum, log_sums_of_others
from weighbridge.domain.explanation import (
    Explanation,
    FindingWeight,
    Ratio,
    StateRatio,
    VerbalScale,
)
from weighbridge.domain.findings import Finding, combine
from weighbridge.domain.operations import ENTRIES, Progress, unwatched
from weighbridge.domain.settings import Propositions, as_claim, states_of
from weighbridge.engine.network import Floats
from weighbridge.messages import coded

# A conflict score nearer to 0 than this is rounding.
_ROUNDING = 1e-9


class _Joints(NamedTuple):
    """For each state, log P(state, findings): with the prior, and with a root's prior left out."""

    weighted: Floats
    unweighted: Floats


class Weigher:
    """Works in logarithms throughout, so that a ratio of 1e3600 is still a number."""

    def __init__(self, situation: Situation, propositions: Propositions) -> None:
        self._situation, self._propositions = situation, propositions
        node, part = situation.hypothesis, situation.reasoner.views[0].part
        self._scale = VerbalScale(situation.question.verbal_scale)
        place = {state: at for at, state in enumerate(node.states)}
        self._places = [np.array([place[s] for s in states_of(each)]) for each in propositions]
        self._findings = [each for each in situation.findings if each.node in part.outline.nodes]
        found = list(dict.fromkeys(each.node for each in self._findings))
        # One state of a root has a likelihood whatever its prior, even if that is 0.
        flat = {} if node.parents else {node.id: dict.fromkeys(node.states, 1.0)}
        priors = situation.question.priors
        self._with_prior = Inference(part, node.id, (), priors, found)
        self._without_prior = Inference(part, node.id, (), {**priors, **flat}, found)
        self._before, self._after = self._joints([]), self._joints(self._findings)

    @staticmethod
    def _log_joints(inference: Inference, findings: Sequence[Finding]) -> Floats:
        beliefs = inference.beliefs(combine(findings))
        assert beliefs is not None  # Any part of possible findings is possible.
        return beliefs.log_joints

    def _joints(self, findings: Sequence[Finding]) -> _Joints:
        return _Joints(
            self._log_joints(self._with_prior, findings),
            self._log_joints(self._without_prior, findings),
        )

    def _log10_likelihoods(self, joints: _Joints) -> list[float]:
        """Several states have the mean of their likelihoods, weighted by their priors."""

        def log_chance(of: _Joints, places: Any) -> float:
            return log_sum((of.weighted if len(places) > 1 else of.unweighted)[places])

        return [
            _log10_likelihood(log_chance(joints, places), log_chance(self._before, places))
            for places in self._places
        ]

    def _log10_ratio(self, joints: _Joints) -> float | None:
        first, second = self._log10_likelihoods(joints)
        return first - second if isfinite(first) and isfinite(second) else None

    def ratio(self) -> Ratio:
        node, propositions = self._situation.hypothesis, self._propositions
        names = [as_claim(each, node.id) for each in propositions]
        found = self._scale.describe(self._log10_likelihoods(self._after), propositions, names)
        return Ratio(
            **found._asdict(),
            propositions=propositions,
            messages=coded(found.text),
            uses_prior=bool(node.parents) or any(len(places) > 1 for places in self._places),
        )

    def ratios(self) -> dict[str, StateRatio]:
        """Each state against all the others."""
        node, both = self._situation.hypothesis, (self._after, self._before)
        own = [each.unweighted for each in both]
        others = [
            log_sums_of_others(each.weighted if len(node.states) > 2 else each.unweighted)
            for each in both
        ]
        ratios = {}
        for state, logs in zip(node.states, np.column_stack([*own, *others]).tolist(), strict=True):
            found = self._scale.describe(
                [_log10_likelihood(*logs[:2]), _log10_likelihood(*logs[2:])],
                ("state", "others"),
                (f"{node.id}={state}", f"{node.id}\u2260{state}"),
            )
            # With many states, the codes of the text would fill memory.
            ratios[state] = StateRatio(**found._replace(text=str(found.text))._asdict())
        return ratios

    def _pieces(self) -> Iterator[tuple[list[Finding], list[Finding]]]:
        """Each finding with its repeats, which count as one; and then all the others."""

        def key(finding: Finding) -> tuple[Any, ...]:
            return *finding.observation, isinstance(finding.result, str)

        weighty = [each for each in self._findings if each.result is not None]
        distinct = {key(each): each for each in weighty}
        for piece in distinct:
            yield [distinct[piece]], [each for other, each in distinct.items() if other != piece]

    def weights(self, progress: Progress) -> list[FindingWeight]:
        whole, weights = self._log10_ratio(self._after), []
        posterior = self._posterior(self._findings)
        for done, ([finding], others) in enumerate(self._pieces()):
            progress(done / len(self._findings))
            without, ratio = self._posterior(others), self._log10_ratio(self._joints(others))
            result = finding.result
            weights.append(
                FindingWeight(
                    node=finding.node,
                    result=result if isinstance(result, str) else dict(result or {}),
                    run=finding.run,
                    source=finding.source,
                    log10_ratio_change=None if whole is None or ratio is None else whole - ratio,
                    excludes=whole is None and ratio is not None,
                    posterior_change={
                        state: posterior[state] - without[state] for state in posterior
                    },
                )
            )
        return sorted(weights, key=lambda w: (not w.excludes, -abs(w.log10_ratio_change or 0)))

    def _posterior(self, findings: Sequence[Finding]) -> dict[str, float]:
        beliefs = self._with_prior.beliefs(combine(findings))
        assert beliefs is not None
        return self._situation.by_state(beliefs.posterior.tolist())

    def conflict_score(self) -> float:
        def log_chance(findings: Sequence[Finding]) -> float:
            return log_sum(self._log_joints(self._with_prior, findings))

        # A likelihood's scale cancels only if the same one of its repeats is on both sides.
        pieces = [finding for [finding], _ in self._pieces()]
        score = (fsum(log_chance([each]) for each in pieces) - log_chance(pieces)) / log(10)
        return score if abs(score) > _ROUNDING else 0.0


def _log10_likelihood(log_joint: float, log_prior: float) -> float:
    """NaN for what was impossible before any finding."""
    return (log_joint - log_prior) / log(10) if log_prior > -inf else nan


def explain(
    situation: Situation, entries: int = ENTRIES, progress: Progress = unwatched
) -> Explanation:
    question, named = situation.question, situation.question.propositions
    weigher, linked = Weigher(situation, named), situation.reasoner.views[0].part.outline.nodes
    found = Explanation(
        hypothesis=question.hypothesis,
        prior=prior_of(situation.model, question, question.hypothesis),
        posterior=situation.by_state(situation.ahead.look({}).posterior.tolist()),
        likelihood_ratio=weigher.ratio(),
        ratios=weigher.ratios(),
        weights=weigher.weights(lambda done: progress(done / 5)),
        unlinked=list(dict.fromkeys(f.node for f in situation.findings if f.node not in linked)),
        conflict_score=weigher.conflict_score(),
        sensitivities=[],
    )
    if entries:
        found.sensitivities = sensitivities(
            situation, named, entries, lambda done: progress(0.2 + 0.8 * done)
        )
    return found
