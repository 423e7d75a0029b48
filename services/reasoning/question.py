"""What is being asked of a model: the hypothesis, the tests and when to stop."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from services.errors import InputError, suggestion, within
from services.messages import say
from services.reasoning.outline import Outline, Test, in_working_order
from services.reasoning.propositions import (
    Propositions,
    Stated,
    default_propositions,
    read_propositions,
)
from services.reasoning.typed import summing_to_one
from services.vocabulary import METHODS
from services.wording import quoted

DEFAULT_MIN_GAIN = 0.001
_PLAIN = ("method", "min_gain", "budget", "deadline", "per_cost", "priority", "verbal_scale")


class Threshold(NamedTuple):
    node: str
    state: str
    probability: float

    @property
    def edge(self) -> float:
        """A posterior that equals the threshold but for rounding has reached it."""
        return self.probability * (1 - 1e-15)


@dataclass(frozen=True)
class Question:
    hypotheses: Sequence[str]
    tests: Sequence[Test]
    propositions: Propositions
    method: str = METHODS[0]
    priors: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    watch: Sequence[str] = ()
    min_gain: float = DEFAULT_MIN_GAIN
    budget: float | None = None
    deadline: float | None = None
    samples: Mapping[str, float] = field(default_factory=dict)
    setups: Mapping[str, float] = field(default_factory=dict)
    per_cost: bool = False
    priority: float = 1.0
    verbal_scale: Mapping[str, float] | None = None
    thresholds: Sequence[Threshold] = ()
    statuses: Mapping[str, str] = field(default_factory=dict)
    # How many times each test has been done or ordered, where that is more than once.
    repeats: Mapping[str, int] = field(default_factory=dict)
    notes: Sequence[str] = ()

    @property
    def hypothesis(self) -> str:
        """The one whose posterior each outcome shows."""
        return self.hypotheses[0]

    @cached_property
    def has_ties(self) -> bool:
        return any(test.samples or test.requires or test.setup for test in self.tests)

    @cached_property
    def in_working_order(self) -> dict[str, Test]:
        return in_working_order(self.tests, self.samples, self.setups)

    @cached_property
    def targets(self) -> list[str]:
        """Closed tests stay among them, so that one compiled tree serves the whole case."""
        return list(dict.fromkeys([*(test.id for test in self.tests), *self.watch]))


def pose(outline: Outline, settings: Mapping[str, Any]) -> Question:
    """Check a case's or a command's settings against the model, and fill in what they leave out.

    `priors` is keyed by node, so a prior stays with its node when the hypothesis changes.
    `propositions` may be keyed likewise; if it is not, it is about the first hypothesis.
    """
    given = {name: value for name, value in settings.items() if value is not None}
    with within("hypothesis"):
        hypotheses = outline.choose_hypotheses(given.get("hypothesis"))
    with within("tests"):
        tests = outline.choose_tests(given.get("tests"), hypotheses)
        stocks = {
            name: {**getattr(outline, name), **given.get(name, {})}
            for name in ("samples", "setups")
        }
        in_working_order(tests, **stocks)
    with within("watch"):
        watch = [outline.node(name).id for name in given.get("watch", ())]

    thresholds = []
    for index, entry in enumerate(given.get("thresholds", ())):
        with within("thresholds", index):
            outline.choose_hypotheses(entry["node"])
            state = outline.node(entry["node"]).state(entry["state"])
        thresholds.append(Threshold(entry["node"], state, entry["probability"]))

    priors, notes = {}, list[str]()
    stated = {
        **given.get("priors", {}),
        **({hypotheses[0]: given["prior"]} if "prior" in given else {}),
    }
    for name, prior in stated.items():
        with within("prior"):
            priors[name], rescaled = _read_prior(outline, name, prior)
        notes += rescaled
        if name not in hypotheses:
            notes.append(say("prior-still-applies", node=name))

    propositions, idle = _choose_propositions(outline, hypotheses[0], given.get("propositions"))
    notes += idle

    plain: dict[str, Any] = {name: given[name] for name in _PLAIN if name in given} | stocks
    with within("ordered"):
        listed = {test.id for test in tests}
        for name in (name for name in given.get("ordered", ()) if name not in listed):
            raise InputError(f"There is no test {quoted(name)}. {suggestion(name, listed)}")
        plain["statuses"] = dict.fromkeys(given.get("ordered", ()), "ordered")
    return Question(
        hypotheses,
        tests,
        propositions,
        priors=priors,
        watch=watch,
        thresholds=thresholds,
        notes=notes,
        **plain,
    )


def _choose_propositions(
    outline: Outline, hypothesis: str, given: Stated | Mapping[str, Stated] | None
) -> tuple[Propositions, list[str]]:
    """The case's, else the model's, else the default; and a note on any that lie idle."""
    by_node = given if isinstance(given, Mapping) else {hypothesis: given} if given else {}
    notes: list[str] = [
        say("propositions-idle", node=name) for name in by_node if name != hypothesis
    ]
    if outline.propositions:
        by_node = {outline.choose_hypotheses(None)[0]: outline.propositions, **by_node}
    # Idle ones are checked too, or a move could leave a case unable to return to their node.
    with within("propositions"):
        nodes = [outline.node(name) for name in by_node]
    read = {node.id: read_propositions(node, by_node[node.id]) for node in nodes}
    return read.get(hypothesis) or default_propositions(outline.nodes[hypothesis]), notes


def _read_prior(
    outline: Outline, name: str, prior: Mapping[str, float]
) -> tuple[dict[str, float], list[str]]:
    node = outline.node(name)
    if node.parents or (outline.is_framework and name not in outline.hypotheses):
        raise InputError(say("prior-follows", node=name))
    notes: list[str] = []
    row = summing_to_one(
        list(node.weights(prior).values()), notes, lambda: say("prior-of", node=name)
    )
    return dict(zip(node.states, row, strict=True)), notes
