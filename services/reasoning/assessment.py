"""An assessment: the posterior, the ranking and the advice for one set of findings."""

from collections.abc import Sequence
from typing import Any

from services import __version__
from services.messages import coded
from services.reasoning.advice import Adviser
from services.reasoning.availability import Availability
from services.reasoning.conflict import report_conflict
from services.reasoning.findings import Evidence, Finding, combine
from services.reasoning.gains import uncertainty
from services.reasoning.inference import Inference
from services.reasoning.model import Model
from services.reasoning.planning.live import add_marginal_scores
from services.reasoning.question import Question
from services.reasoning.ranking import rank
from services.reasoning.survey import Survey
from services.reasoning.thresholds import standings

SEPARATE = (
    "Separate hypotheses are each weighed alone: they never explain each other away, and their "
    "probabilities need not sum to 1."
)


class Assessor:
    """Answers one question about one model, for any number of sets of findings."""

    def __init__(self, model: Model, question: Question) -> None:
        self.model, self.question = model, question
        outline, asked = model.outline, question.hypotheses
        self._reported = [
            n for n in dict.fromkeys([*outline.hypotheses, *question.watch]) if n not in asked
        ]
        self.survey = Survey(model, asked, question.targets, question.priors)
        notes = [*question.notes, *[SEPARATE] * outline.has_separate_hypotheses]
        self._heading = {
            "hypothesis": question.hypothesis,
            **({"hypotheses": list(asked)} if len(asked) > 1 else {}),
            "method": question.method,
            "model": {
                "name": model.name,
                "revision": model.revision,
                "illustrative": model.illustrative,
            },
            "engine": __version__,
            "prior": prior_of(model, question, question.hypothesis),
            "attention": [],
            "unmatched": [],
            "notes": notes,
            "note_messages": list(map(coded, notes)),
        }

    def assess(self, findings: Sequence[Finding]) -> dict[str, Any]:
        model, question, survey = self.model, self.question, self.survey
        evidence = combine(findings)
        beliefs = survey.beliefs(evidence)
        if beliefs is None:
            return {"status": None, **self._heading, **report_conflict(survey, evidence)}

        nodes = model.outline.nodes
        asked = {
            name: dict(zip(nodes[name].states, each.posterior.tolist(), strict=True))
            for name, each in zip(question.hypotheses, beliefs, strict=False)
        }
        assessment: dict[str, Any] = {
            "status": "ok",
            **self._heading,
            "posteriors": asked | survey.marginals(beliefs, self._reported),
        }
        if model.outline.is_framework:
            unobserved = [name for name in model.outline.indicators if name not in evidence.states]
            assessment["forecasts"] = survey.marginals(beliefs, unobserved)

        available = Availability(model.outline, question, findings)
        doubt = uncertainty([posterior.values() for posterior in asked.values()])
        ranking = rank(survey, question, evidence, beliefs, available, doubt)
        assessment["ranking"] = ranking
        adviser = Adviser(survey, question, evidence, available)
        if available.ordered:
            assessment["marginal_exact"] = add_marginal_scores(adviser.views, available, ranking)
        standing = standings(survey, question, evidence, available)
        assessment["thresholds"] = [
            {**threshold._asdict(), "current": current, "reached": reached}
            for threshold, current, reached, _ in standing
        ]
        assessment["advice"] = adviser.advise(doubt, ranking, standing)
        return assessment


def prior_of(model: Model, question: Question, name: str) -> dict[str, float]:
    if name in question.priors:
        return dict(question.priors[name])
    part = model.part_of(name)
    prior = part.table(name)
    if part.outline.nodes[name].parents:
        beliefs = Inference(part, name, (), question.priors).beliefs(Evidence())
        assert beliefs is not None
        prior = beliefs.posterior
    return dict(zip(part.outline.nodes[name].states, prior.tolist(), strict=True))
