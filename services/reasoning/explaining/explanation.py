"""A whole explanation of one hypothesis."""

from typing import Any

from services.reasoning.assessment import prior_of
from services.reasoning.explaining.ratios import Weigher
from services.reasoning.explaining.sensitivity import sensitivities
from services.reasoning.planning.setting import Setting
from services.reasoning.progress import Progress, unwatched
from services.reasoning.propositions import Stated, read_propositions

ENTRIES = 5


def explain(
    setting: Setting,
    propositions: Stated | None = None,
    entries: int = ENTRIES,
    progress: Progress = unwatched,
) -> dict[str, Any]:
    """`propositions` replace the question's."""
    question = setting.question
    named = (
        read_propositions(setting.hypothesis, propositions)
        if propositions
        else question.propositions
    )
    weigher, linked = Weigher(setting, named), setting.survey.views[0].part.outline.nodes
    return {
        "hypothesis": question.hypothesis,
        "prior": prior_of(setting.model, question, question.hypothesis),
        "posterior": setting.by_state(setting.ahead.look({}).posterior.tolist()),
        "likelihood_ratio": weigher.ratio(),
        "ratios": weigher.ratios(),
        "weights": weigher.weights(lambda done: progress(done / 5)),
        "unlinked": list(dict.fromkeys(f.node for f in setting.findings if f.node not in linked)),
        "conflict_score": weigher.conflict_score(),
        "sensitivities": sensitivities(
            setting, named, entries, lambda done: progress(0.2 + 0.8 * done)
        )
        if entries
        else [],
    }
