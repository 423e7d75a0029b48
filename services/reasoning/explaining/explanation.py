"""A whole explanation of one hypothesis."""

from collections.abc import Sequence
from typing import Any

from services.reasoning.assessment import prior_of
from services.reasoning.explaining.ratios import Weigher, choose_propositions
from services.reasoning.explaining.sensitivity import sensitivities
from services.reasoning.planning.setting import Setting
from services.reasoning.progress import Progress, unwatched

ENTRIES = 5


def explain(
    setting: Setting,
    propositions: Sequence[str] | None = None,
    entries: int = ENTRIES,
    progress: Progress = unwatched,
) -> dict[str, Any]:
    named, question = choose_propositions(setting, propositions), setting.question
    weigher = Weigher(setting, named)
    return {
        "hypothesis": question.hypothesis,
        "prior": prior_of(setting.model, question, question.hypothesis),
        "posterior": setting.by_state(setting.ahead.look({}).posterior.tolist()),
        "likelihood_ratio": weigher.ratio(question.verbal_scale),
        "weights": weigher.weights(lambda done: progress(done / 5)),
        "conflict_score": weigher.conflict_score(),
        "sensitivities": sensitivities(
            setting, named[0], entries, lambda done: progress(0.2 + 0.8 * done)
        )
        if entries
        else [],
    }
