"""The likelihood ratio, each finding's weight, and how well the findings fit each other."""

from collections.abc import Iterator, Mapping, Sequence
from math import fsum, inf, isfinite, log, log10
from typing import Any

import numpy as np

from services.errors import InputError, quoted, within
from services.reasoning.findings import Finding, combine
from services.reasoning.inference import Inference
from services.reasoning.planning.setting import Setting
from services.reasoning.progress import Progress

# Each phrase, by the ratio at which it starts. Below the first there is no support.
DEFAULT_VERBAL_SCALE = {
    "weak": 2.0,
    "moderate": 10.0,
    "moderately strong": 100.0,
    "strong": 1e3,
    "very strong": 1e4,
    "extremely strong": 1e6,
}


def choose_propositions(setting: Setting, given: Sequence[str] | None) -> tuple[str, str]:
    """By default the positive and the negative state; failing those, the two most probable."""
    node = setting.hypothesis
    if given:
        with within("propositions"):
            first, second = map(node.state, given)
            if first == second:
                raise InputError("Name two different states.")
        return first, second
    if node.positive and node.negative:
        return node.positive, node.negative
    posterior = setting.by_state(setting.ahead.look({}).posterior.tolist())
    likeliest = sorted(node.states, key=lambda state: -posterior[state])[:2]
    first, second = (state for state in node.states if state in likeliest)
    return first, second


class Weigher:
    """Works in logarithms throughout, so that a ratio of 1e3600 is still a number."""

    def __init__(self, setting: Setting, propositions: tuple[str, str]) -> None:
        self._setting, self._propositions = setting, propositions
        node, part, priors = (
            setting.hypothesis,
            setting.survey.views[0].part,
            setting.question.priors,
        )
        self._places = [node.states.index(state) for state in propositions]
        self._findings = [each for each in setting.findings if each.node in part.outline.nodes]
        found = list(dict.fromkeys(each.node for each in self._findings))
        # A root's prior has no part in the ratio, and might be 0 for one of the propositions.
        flat = {} if node.parents else {node.id: dict.fromkeys(node.states, 1.0)}
        self._with_prior = Inference(part, node.id, (), priors, found)
        self._for_ratio = Inference(part, node.id, (), {**priors, **flat}, found)
        self._before = self._log_joints(self._for_ratio, [])
        for state, place in zip(propositions, self._places, strict=True):
            if self._before[place] == -inf:
                raise InputError(
                    f"{quoted(state)} is impossible before any finding, so it has no likelihood."
                )

    @staticmethod
    def _log_joints(inference: Inference, findings: Sequence[Finding]) -> list[float]:
        beliefs = inference.beliefs(combine(findings))
        assert beliefs is not None  # Any part of possible findings is possible.
        return list(beliefs.log_joints.tolist())

    def _log10_likelihoods(self, findings: Sequence[Finding]) -> list[float]:
        after = self._log_joints(self._for_ratio, findings)
        return [(after[place] - self._before[place]) / log(10) for place in self._places]

    def _log10_ratio(self, findings: Sequence[Finding]) -> float | None:
        first, second = self._log10_likelihoods(findings)
        return first - second if isfinite(first) and isfinite(second) else None

    def ratio(self, scale: Mapping[str, float] | None) -> dict[str, Any]:
        name, propositions = self._setting.hypothesis.id, self._propositions
        likelihoods, ratio = (
            self._log10_likelihoods(self._findings),
            self._log10_ratio(self._findings),
        )
        excluded = [
            state for state, each in zip(propositions, likelihoods, strict=True) if each == -inf
        ]
        found = {
            "propositions": propositions,
            "log10": ratio,
            "excluded": excluded,
            "favours": None,
            "verbal": None,
        }
        if ratio is None:
            ruled_out = " and ".join(f"{name}={state}" for state in excluded)
            return found | {
                "text": f"The findings are impossible if {ruled_out}, so there is no ratio."
            }

        favoured, other = propositions if ratio >= 0 else propositions[::-1]
        edges = sorted((scale or DEFAULT_VERBAL_SCALE).items(), key=lambda each: -each[1])
        phrase = next((words for words, edge in edges if abs(ratio) >= log10(edge) - 1e-12), None)
        verbal = f"{phrase} support" if phrase else "no support"
        text = (
            f"The findings are {_times(abs(ratio))} times as likely if {name}={favoured} as if "
            f"{name}={other}: {verbal} for {f'{name}={favoured}' if phrase else 'either'}."
        )
        return found | {"favours": favoured if phrase else None, "verbal": verbal, "text": text}

    def _pieces(self) -> Iterator[tuple[list[Finding], list[Finding]]]:
        """Each finding with its repeats, which count as one; and then all the others."""

        def key(finding: Finding) -> tuple[Any, ...]:
            return finding.node, isinstance(finding.result, str), finding.run, finding.source

        weighty = [each for each in self._findings if each.result is not None]
        distinct = {key(each): each for each in weighty}
        for piece in distinct:
            yield [distinct[piece]], [each for other, each in distinct.items() if other != piece]

    def weights(self, progress: Progress) -> list[dict[str, Any]]:
        whole, weights = self._log10_ratio(self._findings), []
        posterior = self._posterior(self._findings)
        for done, ([finding], others) in enumerate(self._pieces()):
            progress(done / len(self._findings))
            without, ratio = self._posterior(others), self._log10_ratio(others)
            weights.append(
                {
                    **{
                        "node": finding.node,
                        "result": finding.result,
                        "run": finding.run,
                        "source": finding.source,
                    },
                    "log10_ratio_change": None if whole is None or ratio is None else whole - ratio,
                    "excludes": whole is None and ratio is not None,
                    "posterior_change": {
                        state: posterior[state] - without[state] for state in posterior
                    },
                }
            )
        return sorted(
            weights, key=lambda each: (not each["excludes"], -abs(each["log10_ratio_change"] or 0))
        )

    def _posterior(self, findings: Sequence[Finding]) -> dict[str, float]:
        beliefs = self._with_prior.beliefs(combine(findings))
        assert beliefs is not None
        return self._setting.by_state(beliefs.posterior.tolist())

    def conflict_score(self) -> float:
        def log_chance(findings: Sequence[Finding]) -> float:
            return float(np.logaddexp.reduce(self._log_joints(self._with_prior, findings)))

        apart = fsum(log_chance(piece) for piece, _ in self._pieces())
        return (apart - log_chance(self._findings)) / log(10)


def _times(log10_ratio: float) -> str:
    if log10_ratio < 6:
        return f"{float(f'{10**log10_ratio:.3g}'):,g}"
    return f"{10 ** (log10_ratio % 1):.2g} \u00d7 10^{int(log10_ratio)}"
