"""Puts named findings to the engine, compiling each question once per process."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from cachetools import LRUCache, cached

from services.reasoning.engine.network import Floats, Network
from services.reasoning.engine.program import MOST_ENTRIES
from services.reasoning.engine.propagator import Beliefs, Propagator
from services.reasoning.engine.slopes import log_slopes
from services.reasoning.findings import Evidence
from services.reasoning.model import Part

# What a compiled question takes besides its tables, in entries: it bounds how many are kept.
_OVERHEAD = 50_000
_COMPILED: LRUCache[Any, Propagator] = LRUCache(
    MOST_ENTRIES + 100 * _OVERHEAD, lambda compiled: compiled.entries + _OVERHEAD
)


@cached(_COMPILED)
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
