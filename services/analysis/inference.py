"""Puts named findings to the engine, part by part, compiling each question once per process."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache, cached

from weighbridge.domain.assessment import Advice, Conflict
from weighbridge.domain.findings import Evidence
from weighbridge.domain.model import CompiledModel, Part
from weighbridge.engine.network import Floats, Network
from weighbridge.engine.program import MOST_ENTRIES
from weighbridge.engine.propagator import Beliefs, Propagator, log_slopes
from weighbridge.messages import say

# What a compiled question takes besides its tables, in entries: it bounds how many are kept.
_OVERHEAD = 50_000
_lock = Lock()
_COMPILED: LRUCache[Any, Propagator] = LRUCache(
    MOST_ENTRIES + 100 * _OVERHEAD, lambda compiled: compiled.entries + _OVERHEAD
)


@cached(_COMPILED, lock=_lock)
def _compile(
    network: Network,
    flat_roots: frozenset[int],
    hypothesis: int | None,
    targets: tuple[int, ...],
    others: frozenset[int],
) -> Propagator:
    return Propagator(network.with_flat_roots(flat_roots), hypothesis, targets, others)


def _flat(
    position: Mapping[str, int], likelihoods: Mapping[str, Sequence[Sequence[float]]]
) -> list[float]:
    return [x for name, runs in likelihoods.items() for run in runs for x in (position[name], *run)]


def log_slopes_in(part: Part, evidence: Evidence) -> dict[int, Floats]:
    position = part.outline.position
    nodes = [position[name] for name in (*evidence.states, *evidence.likelihoods)]
    states = [part.slots[name][state] for name, state in evidence.states.items()]
    return log_slopes(part.network, nodes, states, _flat(position, evidence.likelihoods))


def forget(part: Part) -> None:
    """Drop what was compiled for a part that was only tried, lest it crowd out those in use."""
    with _lock:
        for key in [key for key in _COMPILED if key[0] is part.network]:
            del _COMPILED[key]


class Inference:
    """Beliefs about one hypothesis and some target nodes, under any findings."""

    def __init__(
        self,
        part: Part,
        hypothesis: str | None,
        targets: Sequence[str],
        priors: Mapping[str, Mapping[str, float]],
        expected: Iterable[str] = (),
    ) -> None:
        """Findings may be on any node; naming those `expected` saves compiling again."""
        position = self._position = part.outline.position
        self._slots = part.slots
        priors = {name: prior for name, prior in priors.items() if name in position}
        # A prior enters as a likelihood on a flat root, so cases with different priors share one
        # compiled tree.
        self._priors = [x for name, p in priors.items() for x in (position[name], *p.values())]
        roots = self._roots = frozenset(position[name] for name in priors)
        focus = None if hypothesis is None else position[hypothesis]
        self._question = (part.network, roots, focus, tuple(position[name] for name in targets))
        self._propagator = _compile(
            *self._question, roots.union(map(position.__getitem__, expected))
        )
        self.joined, self.nanoseconds = self._propagator.joined, self._propagator.nanoseconds
        self.entries = self._propagator.entries
        self._covered = {name for name, at in position.items() if at in self._propagator.covered}

        first_rows = self._propagator.first_outcome
        self.rows = {
            name: slice(first, first + len(self._slots[name]))
            for name, first in zip(targets, first_rows, strict=True)
        }

    def beliefs(
        self, evidence: Evidence, assumed: Mapping[str, str] | None = None
    ) -> Beliefs | None:
        """Return None if the evidence is impossible. `assumed` gives states to some targets."""
        if evidence.clashes:
            return None
        slots, states, likelihoods = self._slots, evidence.states, evidence.likelihoods
        propagator, weights = self._propagator, self._priors
        if not (self._covered.issuperset(states) and self._covered.issuperset(likelihoods)):
            beyond = (states.keys() | likelihoods.keys()) - self._covered
            others = self._roots.union(self._position[name] for name in beyond)
            propagator = _compile(*self._question, others)
        if likelihoods:
            weights = weights + _flat(self._position, likelihoods)
        return propagator.run(
            [slots[name][state] for name, state in states.items()],
            weights,
            [slots[name][state] for name, state in assumed.items()] if assumed else (),
        )


class View(NamedTuple):
    """A part, seen from one hypothesis or from none."""

    part: Part
    hypothesis: str | None
    targets: Sequence[str]
    inference: Inference


class Reasoner:
    """Puts one set of findings to every part of a model.

    It has a view for each hypothesis, in order, and then one for each part that has none.
    Every hypothesis and indicator of a framework is a target, whatever is asked.
    """

    def __init__(
        self,
        model: CompiledModel,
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


def report_conflict(reasoner: Reasoner, evidence: Evidence) -> tuple[Conflict, Advice]:
    nodes = minimal_conflict(reasoner, evidence)
    if len(nodes) == 1 and _disagree(reasoner, evidence, nodes[0]):
        reason = say("results-disagree", nodes=nodes)
    else:
        reason = say("impossible-together" if len(nodes) > 1 else "impossible", nodes=nodes)
    return Conflict(nodes, []), Advice.to("resolve", reason)


def _disagree(reasoner: Reasoner, evidence: Evidence, node: str) -> bool:
    """Whether a node's findings contradict each other, whatever the model's numbers."""
    states, runs = reasoner.model.outline.nodes[node].states, evidence.likelihoods.get(node, ())
    return node in evidence.clashes or not any(
        evidence.states.get(node, state) == state and all(run[place] for run in runs)
        for place, state in enumerate(states)
    )


def minimal_conflict(reasoner: Reasoner, evidence: Evidence) -> list[str]:
    """Nodes that cannot hold together, with none to spare. The evidence must be impossible."""
    if evidence.clashes:
        return [min(evidence.clashes, key=reasoner.model.outline.position.__getitem__)]

    def impossible(nodes: list[str]) -> bool:
        return reasoner.beliefs(evidence.on(set(nodes))) is None

    def needed(kept: list[str], suspects: list[str]) -> list[str]:
        """The fewest suspects that clash beside `kept`, which alone does not; found by halving."""
        if len(suspects) == 1:
            return suspects
        first, second = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
        if impossible(kept + first):
            return needed(kept, first)
        from_second = needed(kept + first, second)
        if impossible(kept + from_second):
            return from_second
        return needed(kept + from_second, first) + from_second

    found = evidence.states.keys() | evidence.likelihoods.keys()
    return needed([], sorted(found, key=reasoner.model.outline.position.__getitem__))
