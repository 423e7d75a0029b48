"""Works out an assessment for one set of findings; and, from that with none, a model's check."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from weighbridge import __version__
from weighbridge.analysis.advice import Adviser
from weighbridge.analysis.inference import Inference, Reasoner, report_conflict
from weighbridge.analysis.lookahead import add_marginal_scores
from weighbridge.analysis.ranking import ROUNDING, rank, uncertainty
from weighbridge.analysis.thresholds import crossers_of
from weighbridge.domain.assessment import (
    SEPARATE,
    Advice,
    Assessment,
    ModelUsed,
    Posteriors,
    RankedTest,
    leaders,
)
from weighbridge.domain.findings import Evidence, Finding, combine
from weighbridge.domain.limits import Availability
from weighbridge.domain.model import CompiledModel
from weighbridge.domain.reviews import ModelCheck, Zero
from weighbridge.domain.settings import Question
from weighbridge.messages import coded


class Assessor:
    """Answers one question about one model, for any number of sets of findings."""

    def __init__(self, model: CompiledModel, question: Question) -> None:
        self.model, self.question = model, question
        outline, asked = model.outline, question.hypotheses
        self._reported = [
            n for n in dict.fromkeys([*outline.hypotheses, *question.watch]) if n not in asked
        ]
        self.reasoner = Reasoner(model, asked, question.targets, question.priors)
        self._notes = [*question.notes, *[SEPARATE] * outline.has_separate_hypotheses]
        self._model = ModelUsed(model.name, model.revision, model.illustrative)
        self._prior = prior_of(model, question, question.hypothesis)

    def assess(self, findings: Sequence[Finding]) -> Assessment:
        outline, question, reasoner = self.model.outline, self.question, self.reasoner
        evidence = combine(findings)
        beliefs = reasoner.beliefs(evidence)
        if beliefs is None:
            conflict, advice = report_conflict(reasoner, evidence)
            return self._assessment(advice, None, None).replace(conflict=conflict)
        asked: Posteriors = {}
        for name, each in zip(question.hypotheses, beliefs):  # noqa: B905
            asked[name] = dict(zip(outline.nodes[name].states, each.posterior.tolist()))  # noqa: B905
        doubt = uncertainty(map(dict.values, asked.values()))
        available = Availability(outline, question, findings)
        ranking = rank(reasoner, question, evidence, beliefs, available, doubt)
        adviser, is_exact = Adviser(reasoner, question, evidence, available), None
        if available.ordered:
            is_exact = add_marginal_scores(adviser.views, available, ranking)
        crossers = (
            crossers_of(reasoner, question, evidence, available) if question.thresholds else []
        )
        posteriors = (
            asked | reasoner.marginals(beliefs, self._reported) if self._reported else asked
        )
        found = self._assessment(adviser.advise(doubt, ranking, crossers), posteriors, ranking)
        found.leading, found.marginal_exact = leaders(outline, posteriors), is_exact
        found.thresholds = [each.threshold for each in crossers]
        if outline.is_framework:
            unobserved = [name for name in outline.indicators if name not in evidence.states]
            found.forecasts = reasoner.marginals(beliefs, unobserved)
        return found

    def _assessment(
        self, advice: Advice, posteriors: Posteriors | None, ranking: list[RankedTest] | None
    ) -> Assessment:
        return Assessment(
            status="ok" if posteriors else "conflict",
            hypothesis=self.question.hypothesis,
            hypotheses=self.question.several,
            method=self.question.method,
            model=self._model,
            engine=__version__,
            prior=self._prior.copy(),
            posteriors=posteriors,
            ranking=ranking,
            advice=advice,
            attention=[],
            unmatched=[],
            notes=self._notes.copy(),
            note_messages=list(map(coded, self._notes)),
        )


# Only the last is kept: more would hold compiled trees past the limit on their memory.
assessor_for = lru_cache(maxsize=1)(Assessor)


def check_model(model: CompiledModel, question: Question | None) -> ModelCheck:
    """With no question, the cost is that of every node's probabilities."""
    outline, assessor = model.outline, question and Assessor(model, question)
    reasoner = assessor.reasoner if assessor else Reasoner(model, (), list(outline.nodes), {})
    entries = sum(view.inference.entries for view in reasoner.views)
    found = ModelCheck(
        nodes=len(outline.nodes),
        entries=entries,
        megabytes=entries * 8 / 1e6,
        notes=list(model.notes),
        note_messages=list(map(coded, model.notes)),
    )
    if not (question and assessor):
        return found
    assessment = assessor.assess([])
    found.hypothesis, found.tests = question.hypothesis, len(question.tests)
    joined = {
        name
        for view in reasoner.views[: len(question.hypotheses)]
        for name, is_joined in zip(view.targets, view.inference.joined, strict=True)
        if is_joined
    }
    listed = {*question.hypotheses, *outline.hypotheses, *question.targets}
    found.not_tests = [name for name in outline.leaves if name not in listed]
    posteriors = assessment.posteriors or {}
    doubt = uncertainty(posteriors[name].values() for name in question.hypotheses)
    for entry in assessment.ranking or ():
        if entry.test not in joined:
            found.uninformative.append(entry.test)
        elif entry.information_gain <= ROUNDING * doubt:
            found.only_with_others.append(entry.test)
    found.zeros = [zero for zero in _zeros(assessment) if zero.rules_out]
    return found


def prior_of(model: CompiledModel, question: Question, name: str) -> dict[str, float]:
    if name in question.priors:
        return dict(question.priors[name])
    part = model.part_of(name)
    prior = part.table(name)
    if part.outline.nodes[name].parents:
        beliefs = Inference(part, name, (), question.priors).beliefs(Evidence())
        assert beliefs is not None
        prior = beliefs.posterior
    return dict(zip(part.outline.nodes[name].states, prior.tolist(), strict=True))


def _zeros(assessment: Assessment) -> Iterator[Zero]:
    prior = assessment.prior
    yield Zero(None, None, [state for state, p in prior.items() if p == 0])
    for entry in assessment.ranking or ():
        for result, outcome in entry.outcomes.items():
            after = outcome.posterior or {}
            yield Zero(entry.test, result, [s for s, p in after.items() if p == 0 < prior[s]])
