"""How well a model's posteriors match what closed cases turned out to be."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from services.learning.fitting import Case
from services.reasoning.findings import Evidence
from services.reasoning.inference import Inference
from services.reasoning.model import Part

BINS = 5


def calibration(
    part: Part, hypothesis: str, tests: Collection[str], cases: Sequence[Case]
) -> dict[str, Any]:
    """Each case is predicted from its tests alone: an open case would know no more."""
    inference, states = (
        Inference(part, hypothesis, (), {}, tests),
        part.outline.nodes[hypothesis].states,
    )
    beliefs = [
        inference.beliefs(Evidence({name: state for name, state in case.items() if name in tests}))
        for case in cases
    ]
    said = np.array([each.posterior for each in beliefs if each is not None])
    truth = np.array([[state == case[hypothesis] for state in states] for case in cases])
    # Of two states, one says it all.
    columns = slice(1 if len(states) == 2 else None)
    chances, outcomes = said[:, columns].ravel(), truth[:, columns].ravel()
    places = np.minimum((chances * BINS).astype(int), BINS - 1)
    return {
        "brier": float(((said - truth) ** 2).sum(axis=1).mean()),
        "log_loss": float(-np.log(said[truth]).mean()),
        "bins": [
            {
                "count": int(chosen.sum()),
                "predicted": float(chances[chosen].mean()),
                "observed": float(outcomes[chosen].mean()),
            }
            for chosen in (places == place for place in range(BINS))
            if chosen.any()
        ],
    }
