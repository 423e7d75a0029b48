"""One set of findings, put to every part of a model."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from services.reasoning.engine.propagator import Beliefs
from services.reasoning.findings import Evidence
from services.reasoning.inference import Inference
from services.reasoning.model import Model, Part


class View(NamedTuple):
    """A part, seen from one hypothesis or from none."""

    part: Part
    hypothesis: str | None
    targets: Sequence[str]
    inference: Inference


class Survey:
    """Has a view for each hypothesis, in order, and then one for each part that has none.

    Every hypothesis and indicator of a framework is a target, whatever is asked.
    """

    def __init__(
        self,
        model: Model,
        hypotheses: Sequence[str],
        targets: Sequence[str],
        priors: Mapping[str, Mapping[str, float]],
    ) -> None:
        always = (*model.outline.hypotheses, *model.outline.indicators)
        self.model, self._names = model, list(dict.fromkeys([*hypotheses, *targets, *always]))
        foci: list[tuple[Part, str | None]] = [(model.part_of(name), name) for name in hypotheses]
        seen = {part for part, _ in foci}
        self.views = []
        for part, focus in foci + [(part, None) for part in model.parts if part not in seen]:
            nodes = part.outline.nodes
            own = [name for name in self._names if name in nodes and name != focus]
            self.views.append(View(part, focus, own, Inference(part, focus, own, priors)))

    def evidence_for(self, view: View, evidence: Evidence) -> Evidence:
        return evidence if len(self.model.parts) == 1 else evidence.on(view.part.outline.nodes)

    def beliefs(self, evidence: Evidence) -> list[Beliefs] | None:
        """Each view's beliefs, or None if the evidence is impossible in any part."""
        found = []
        for view in self.views:
            if evidence.clashes or not (
                each := view.inference.beliefs(self.evidence_for(view, evidence))
            ):
                return None
            found.append(each)
        return found

    def marginals(
        self, beliefs: Sequence[Beliefs], names: Sequence[str]
    ) -> dict[str, dict[str, float]]:
        """A node in several parts gets the mean of them, which is an indicator's forecast."""
        if not names:
            return {}
        first, places, counts = self._places
        totals = np.zeros(len(counts))
        for index, at in places.items():
            own = beliefs[index].posterior if self.views[index].hypothesis else ()
            totals[at] += np.concatenate([own, beliefs[index].outcomes[:, 0]])
        means, nodes = (totals / counts).tolist(), self.model.outline.nodes
        return {
            name: {state: means[at] for at, state in enumerate(nodes[name].states, first[name])}
            for name in names
        }

    @cached_property
    def _places(self) -> tuple[dict[str, int], dict[int, np.ndarray], np.ndarray]:
        """Where each node's states start in one flat list, and where each part's go in it."""
        sizes = {name: len(self.model.outline.nodes[name].states) for name in self._names}
        first = dict(zip(sizes, accumulate(sizes.values(), initial=0), strict=False))
        counts, places = np.zeros(sum(sizes.values())), {}
        for index in {view.part: index for index, view in enumerate(self.views)}.values():
            view = self.views[index]
            names = [view.hypothesis, *view.targets] if view.hypothesis else view.targets
            at = [first[name] + state for name in names for state in range(sizes[name])]
            places[index] = np.array(at, np.intp)
            counts[places[index]] += 1
        return first, places, counts
