"""A network compiled for one hypothesis and its targets, or for the slopes of all its tables."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from weighbridge.engine import loops
from weighbridge.engine.network import Factor, Floats, Network, prune
from weighbridge.engine.numbers import BASE
from weighbridge.engine.program import Program, lay_out
from weighbridge.engine.search import best_tree

_propagate: Callable[..., int] = loops.propagate
_NO_LIKELIHOODS = np.empty(0)
# Above this, a propagator holds its messages as floats or as wide numbers, never as both.
_ROOM_FOR_BOTH = 10_000_000


class Beliefs:
    """The answers of one propagation."""

    __slots__ = ("_answers", "_hypotheses", "_targets")

    def __init__(self, answers: Floats, hypotheses: int, targets: int) -> None:
        self._answers, self._hypotheses, self._targets = answers, hypotheses, targets

    @property
    def posterior(self) -> Floats:
        return self._answers[: self._hypotheses]

    @property
    def gains(self) -> Floats:
        """Each target's information gain."""
        return self._answers[self._hypotheses : self._hypotheses + self._targets]

    @property
    def outcomes(self) -> Floats:
        """A row for each state of each target: its probability, then the posterior given it.

        A probability is 0 only if the state is impossible. The posterior leaves out the target's
        own findings; it is all zeros where the rest rule the state out, or the target is observed.
        """
        rows = self._answers[self._hypotheses + self._targets : -self._hypotheses]
        return rows.reshape(-1, self._hypotheses + 1)

    @property
    def log_joints(self) -> Floats:
        """The natural logarithm of P(hypothesis's state, findings), which cannot underflow."""
        return self._answers[-self._hypotheses :]


@lru_cache(maxsize=4)
def _plan(
    first_slot: tuple[int, ...],
    shape: tuple[tuple[int, Factor], ...],
    hypothesis: int | None,
    targets: tuple[int, ...],
) -> Program:
    """A program holds no probabilities, so a model's like parts, and its revisions, share one."""
    factors = dict(shape)
    return lay_out(first_slot, factors, best_tree(factors, hypothesis, targets), targets)


class Runner:
    """Runs a program on its numbers, keeping the messages between runs."""

    def __init__(self, program: Program, constants: Floats, outcomes: int) -> None:
        self._program, self._constants, self.entries = program, constants, program.entries
        self._hypotheses, self._targets = (
            int(program.tables["size"][program.root]),
            len(program.targets),
        )
        self._answers = 2 * self._hypotheses + self._targets + outcomes * (self._hypotheses + 1)
        self._workspaces: dict[type, tuple[Any, ...]] = {}

    def last_workspace(self) -> tuple[Any, Any]:
        """After a runner's only run: its messages, and where each one lies."""
        values, _, _, tables, *_ = list(self._workspaces.values())[-1]
        return values, tables

    def run(
        self,
        states: Sequence[int],
        likelihoods: Sequence[float] = (),
        assumed: Sequence[int] = (),
    ) -> Beliefs | None:
        """Return None if the findings cannot hold together.

        `states` and `assumed` are slots. Both are entered as hard findings, but an assumed
        target still gets the posterior for each of its states. `likelihoods` holds a node and
        then a weight for each of its states, any number of times.
        """
        slots = np.array([*states, *assumed] if assumed else states, np.int64)
        weights = np.array(likelihoods, np.float64) if likelihoods else _NO_LIKELIHOODS
        answers = np.empty(self._answers)
        for kind in (np.float64, np.complex128):
            status = _propagate(*self._workspace(kind), slots, len(states), weights, answers)
            if status != loops.OUT_OF_RANGE:
                break
        return Beliefs(answers, self._hypotheses, self._targets) if status == loops.DONE else None

    def _workspace(self, kind: type) -> tuple[Any, ...]:
        if kind not in self._workspaces:
            if self.entries > _ROOM_FOR_BOTH:
                self._workspaces.clear()
            self._workspaces[kind] = _new_workspace(self._program, self._constants, kind)
        return self._workspaces[kind]


class Propagator(Runner):
    """Answers for any findings on the hypothesis, the targets, `others`, or their ancestors."""

    def __init__(
        self,
        network: Network,
        hypothesis: int | None,
        targets: Sequence[int],
        others: Iterable[int] = (),
    ) -> None:
        needed = [*targets, *others, *([] if hypothesis is None else [hypothesis])]
        factors, constants = prune(network, needed or [0], [hypothesis])
        program = _plan(
            tuple(network.first_slot), tuple(factors.items()), hypothesis, tuple(targets)
        )
        super().__init__(
            program, constants, sum(network.tables[each].shape[-1] for each in targets)
        )
        self.covered = frozenset(factors)
        self.first_outcome: list[int] = program.targets["first_outcome"].tolist()
        self.joined: list[bool] = (program.targets["hypothesis_stride"] > 0).tolist()
        # Roughly what a run takes, so that a search can size itself without a clock.
        steps = program.steps
        products = (steps["b"].astype(float) * steps["m"] * steps["k"] * steps["n"]).sum()
        self.nanoseconds = float(products / 10 + program.entries + 30 * len(steps))


def _new_workspace(program: Program, constants: Floats, kind: type) -> tuple[Any, ...]:
    return (
        np.zeros(program.entries, kind),
        np.empty(len(program.slots), kind),
        program.steps,
        program.tables.copy(),
        program.nodes,
        program.targets,
        program.offsets,
        program.slots,
        constants,
        program.root,
        program.panel_start,
    )


def compile_loops() -> None:
    """Compile or load the loops for both kinds of number now, so that no event waits for it."""
    coin = Propagator(Network(((),), (np.array([0.5, 0.5]),)), 0, ())
    coin.run((), (0, 1.0, 1e-300))


@lru_cache(maxsize=2)
def _plan_slopes(first_slot: tuple[int, ...], shape: tuple[tuple[int, Factor], ...]) -> Program:
    """An explanation makes several passes over each of two sets of nodes."""
    factors = dict(shape)
    return lay_out(first_slot, factors, best_tree(factors, None, (), to_tables=True), ())


def log_slopes(
    network: Network, nodes: Iterable[int], states: Sequence[int], likelihoods: Sequence[float]
) -> dict[int, Floats]:
    """For `nodes` and their ancestors, the natural logarithm of dP(findings) / d(entry).

    Each has its table's axes. It is the message that comes down to the table: the product of
    everything else. No state is pruned, and the findings may be impossible, since an entry of 0
    has a slope too.
    """
    factors, constants = prune(network, nodes, range(len(network.tables)))
    program = _plan_slopes(tuple(network.first_slot), tuple(factors.items()))
    runner = Runner(program, constants, 0)
    runner.run(states, likelihoods)
    values, tables = runner.last_workspace()

    found = {}
    for node, (number, strides) in program.table_messages.items():
        family = (*network.parents[node], node)
        places = np.indices(network.tables[node].shape, sparse=True)
        at = sum(places[axis] * strides.get(v, 0) for axis, v in enumerate(family))
        message = values[tables["start"][number] + at]
        with np.errstate(divide="ignore"):
            found[node] = (
                np.log(message.real)
                + message.imag * np.log(BASE)
                + tables["exponent"][number] * np.log(2)
            )
    return found
