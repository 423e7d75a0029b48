"""An assessment: the posterior, the ranking and the advice for one set of findings."""

from collections.abc import Sequence
from typing import Any

from services import __version__
from services.reasoning.advice import advise
from services.reasoning.availability import availability
from services.reasoning.conflict import report_conflict
from services.reasoning.engine.propagator import Beliefs
from services.reasoning.findings import Evidence, Finding, combine
from services.reasoning.inference import Inference
from services.reasoning.model import Model
from services.reasoning.outline import Test
from services.reasoning.question import Question
from services.reasoning.ranking import METHODS, Situation, best_first
from services.reasoning.thresholds import standings


class Assessor:
    """Answers one question about one model, for any number of sets of findings."""

    def __init__(self, model: Model, question: Question) -> None:
        self._model, self._question = model, question
        self._hypothesis = model.outline.nodes[question.hypothesis]
        self._targets = question.targets(question.hypothesis)
        self.inference = Inference(model, question.hypothesis, self._targets, question.priors)
        self._heading = {
            "hypothesis": question.hypothesis,
            "method": question.method,
            "model": {
                "name": model.name,
                "revision": model.revision,
                "illustrative": model.illustrative,
            },
            "engine": __version__,
            "prior": self._prior(),
            "unmatched": [],
            "notes": question.notes,
        }

    def assess(self, findings: Sequence[Finding]) -> dict[str, Any]:
        model, question = self._model, self._question
        evidence = combine(findings)
        beliefs = self.inference.beliefs(evidence)
        if beliefs is None:
            return {
                "status": None,
                **self._heading,
                **report_conflict(model, self.inference, evidence),
            }

        posterior = beliefs.posterior.tolist()
        posteriors = {
            question.hypothesis: dict(zip(self._hypothesis.states, posterior, strict=True))
        }
        for name in question.watch:
            if name != question.hypothesis:
                posteriors[name] = self.inference.marginal(beliefs, name)

        available = availability(model.outline, question, findings)
        ranking = self._rank(evidence, beliefs, available.open)
        to_come = [test.id for test in available.open] + available.ordered
        standing = standings(model, question, evidence, to_come)
        return {
            "status": "ok",
            **self._heading,
            "posteriors": posteriors,
            "ranking": ranking,
            "thresholds": [
                {**threshold._asdict(), "current": current, "reached": reached}
                for threshold, current, reached, _ in standing
            ],
            "advice": advise(question, posterior, ranking, available, standing),
        }

    def _prior(self) -> dict[str, float]:
        model, question, hypothesis = self._model, self._question, self._hypothesis
        if hypothesis.id in question.priors:
            return dict(question.priors[hypothesis.id])
        prior = model.network.tables[model.outline.position[hypothesis.id]]
        if hypothesis.parents:
            beliefs = Inference(model, hypothesis.id, (), question.priors).beliefs(Evidence())
            assert beliefs is not None
            prior = beliefs.posterior
        return dict(zip(hypothesis.states, prior.tolist(), strict=True))

    def _rank(
        self, evidence: Evidence, beliefs: Beliefs, tests: Sequence[Test]
    ) -> list[dict[str, Any]]:
        nodes = [self._model.outline.nodes[test.id] for test in tests]
        gains = dict(zip(self._targets, beliefs.gains.tolist(), strict=True))
        situation = Situation(self.inference, evidence, beliefs, self._hypothesis, nodes, gains)
        scores = METHODS[self._question.method](situation)

        rows, states, entries = beliefs.outcomes.tolist(), self._hypothesis.states, []
        for test, node, score in zip(tests, nodes, scores, strict=True):
            outcomes = {}
            for row, outcome in enumerate(node.states, self.inference.rows[test.id].start):
                probability = rows[row].pop(0)
                posterior = dict(zip(states, rows[row])) if probability else None  # noqa: B905
                outcomes[outcome] = {"probability": probability, "posterior": posterior}
            entry = {
                "test": test.id,
                "score": score,
                "information_gain": gains[test.id],
                "cost": test.cost,
                "outcomes": outcomes,
            }
            if isinstance(score, str):
                entry.update(score=None, reason=score)
            entries.append(entry)
        return best_first(entries)
