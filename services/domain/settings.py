"""A case's settings: as people state them, and as they apply to a model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields
from functools import cached_property
from typing import Annotated, TypedDict, cast

from weighbridge.domain.documents import Hypotheses, PropositionPair, TestEntry
from weighbridge.domain.outline import Node, Outline, Test, in_working_order
from weighbridge.domain.probabilities import summing_to_one
from weighbridge.domain.shapes import (
    Amount,
    Between,
    Document,
    FrozenRecord,
    Name,
    Share,
    State,
    Weights,
    about,
)
from weighbridge.errors import InputError, within
from weighbridge.messages import say
from weighbridge.vocabulary import Method
from weighbridge.wording import percents, quoted

# A state of the hypothesis, or any of several.
Proposition = str | tuple[str, ...]
Propositions = tuple[Proposition, Proposition]
Stated = Sequence[str | Sequence[str]]
_MOST_STATES_NAMED = 4


def states_of(proposition: str | Sequence[str]) -> Sequence[str]:
    return (proposition,) if isinstance(proposition, str) else proposition


def _of_states(states: Sequence[str]) -> Proposition:
    return states[0] if len(states) == 1 else tuple(states)


def default_propositions(node: Node) -> Propositions:
    """From the model alone: a pair chosen after the results could hide what they show."""
    if node.positive and node.negative:
        return node.positive, node.negative
    return node.states[0], _of_states(node.states[1:])


def read_propositions(node: Node, stated: Stated) -> Propositions:
    """Check them against the hypothesis, and spell them as the model does."""
    side_of: dict[str, int] = {}
    with within("propositions"):
        sides = [node.spelled(states_of(proposition)) for proposition in stated]
        for side, states in enumerate(sides):
            for state in states:
                if side_of.get(state) == side:
                    raise InputError(f"{quoted(state)} is listed twice.")
                if side_of.setdefault(state, side) != side:
                    raise InputError(say("in-both-propositions", state=state))
    first, second = map(_of_states, sides)
    return first, second


def _abridged(proposition: str | Sequence[str]) -> tuple[Sequence[str], int]:
    """The states to name, and how many more there are."""
    states = states_of(proposition)
    shown = states if len(states) <= _MOST_STATES_NAMED else states[: _MOST_STATES_NAMED - 1]
    return shown, len(states) - len(shown)


def in_words(proposition: str | Sequence[str], name: Callable[[str], str] = str) -> str:
    """Such as `B or unknown`."""
    shown, more = _abridged(proposition)
    return " or ".join([*map(name, shown), *[f"any of {more:,} more states"] * bool(more)])


def as_claim(proposition: str | Sequence[str], hypothesis: str) -> str:
    """Such as `Offender=B or Offender=unknown`."""
    shown, more = _abridged(proposition)
    claims = [[hypothesis, state] for state in shown]
    if more:
        return say("long-proposition", claims=claims, more=more)
    return say("proposition", claims=claims)


def total(by_state: Mapping[str, float], proposition: str | Sequence[str]) -> float:
    return sum(by_state[state] for state in states_of(proposition))


def percent_of(distribution: Mapping[str, float], proposition: str | Sequence[str]) -> str:
    named = set(states_of(proposition))
    inside = total(distribution, proposition)
    outside = total(distribution, [state for state in distribution if state not in named])
    return percents({"inside": inside / (inside + outside), "outside": outside})["inside"]


DEFAULT_MIN_GAIN = 0.001


class ThresholdEntry(TypedDict):
    node: Name
    state: State
    probability: Annotated[float, Between(0, 1, above_least=True)]


class Settings(TypedDict, total=False):
    """Null puts a setting back to the model's, or to the default."""

    hypothesis: Hypotheses | None
    propositions: PropositionPair | None
    prior: Weights | None
    priors: Annotated[dict[Name, Weights] | None, about("For several roots at once.")]
    tests: list[TestEntry] | None
    method: Method | None
    watch: list[Name] | None
    budget: Amount | None
    min_gain: Share | None
    thresholds: Annotated[list[ThresholdEntry] | None, Between(most=100)]
    deadline: Annotated[Amount | None, about("The time left for tests.")]
    samples: dict[Name, Amount] | None
    setups: dict[Name, Amount] | None
    per_cost: Annotated[bool | None, about("Rank by information gain for the cost.")]
    priority: Annotated[Amount | None, about("The case's weight in triage.")]
    verbal_scale: Annotated[
        dict[Name, Annotated[float, Between(1)]] | None,
        about("Each phrase, and the ratio at which it starts."),
    ]


# Those that a case holds. It keeps a `prior` among its `priors`, under the hypothesis of the time.
SETTINGS = tuple(name for name in Settings.__annotations__ if name != "prior")


class Threshold(FrozenRecord, frozen=True):
    node: str
    state: str
    probability: float

    @property
    def edge(self) -> float:
        """A posterior that equals the threshold but for rounding has reached it."""
        return self.probability * (1 - 1e-15)


@dataclass(frozen=True, kw_only=True, eq=False)
class Terms:
    """The settings in force. One that needs nothing from the model is taken as it was stated."""

    hypotheses: Sequence[str]
    propositions: Propositions
    priors: Mapping[str, Mapping[str, float]]
    watch: Sequence[str]
    thresholds: Sequence[Threshold]
    samples: Mapping[str, float]
    setups: Mapping[str, float]
    method: Method = "information-gain"
    min_gain: float = DEFAULT_MIN_GAIN
    budget: float | None = None
    deadline: float | None = None
    per_cost: bool = False
    priority: float = 1.0
    verbal_scale: Mapping[str, float] | None = None


_AS_STATED = [each.name for each in fields(Terms) if each.default is not MISSING]


@dataclass(frozen=True, kw_only=True, eq=False)
class Question(Terms):
    """What is being asked of a model, and how far each test has come."""

    tests: Sequence[Test]
    statuses: Mapping[str, str] = field(default_factory=dict)
    # How many times each test has been done or ordered, where that is more than once.
    repeats: Mapping[str, int] = field(default_factory=dict)
    notes: Sequence[str] = ()

    @property
    def hypothesis(self) -> str:
        """The one whose posterior each outcome shows."""
        return self.hypotheses[0]

    @property
    def several(self) -> list[str] | None:
        return list(self.hypotheses) if len(self.hypotheses) > 1 else None

    @cached_property
    def before_findings(self) -> dict[str, str]:
        """Each test's status, as far as findings have no part in it."""
        return {test.id: "open" for test in self.tests} | dict(self.statuses)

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


def settings_in(stated: Mapping[str, object]) -> Settings:
    return cast(Settings, {name: stated[name] for name in SETTINGS if name in stated})


def place_prior(
    outline: Outline,
    hypothesis: Hypotheses | None,
    priors: dict[str, Weights],
    prior: Weights | None,
) -> dict[str, Weights]:
    """A prior is for the hypothesis of the moment, and stays with that node. Null clears all."""
    if prior is None:
        return {}
    with within("hypothesis"):
        return {**priors, outline.choose_hypotheses(hypothesis)[0]: prior}


def pose(outline: Outline, settings: Settings) -> Question:
    """Check settings against the model, and fill in what they leave out.

    A case keeps its `propositions` by node, as it does `priors`, so that they stay with their node
    when the hypothesis changes. A plain pair is about the first hypothesis.
    """
    with within("hypothesis"):
        hypotheses = outline.choose_hypotheses(settings.get("hypothesis"))
    samples = {**outline.samples, **(settings.get("samples") or {})}
    setups = {**outline.setups, **(settings.get("setups") or {})}
    with within("tests"):
        tests = outline.choose_tests(settings.get("tests"), hypotheses)
        in_working_order(tests, samples, setups)
    with within("watch"):
        watch = [outline.node(name).id for name in settings.get("watch") or ()]
    thresholds = []
    for index, entry in enumerate(settings.get("thresholds") or ()):
        with within("thresholds", index):
            outline.choose_hypotheses(entry["node"])
            state = outline.node(entry["node"]).state(entry["state"])
        thresholds.append(Threshold(entry["node"], state, entry["probability"]))
    priors, notes, stated = {}, list[str](), settings.get("priors") or {}
    if (own := settings.get("prior")) is not None:
        stated = place_prior(outline, list(hypotheses), stated, own)
    for name, prior in stated.items():
        with within("prior"):
            priors[name], rescaled = _read_prior(outline, name, prior)
        notes += rescaled
        if name not in hypotheses:
            notes.append(say("prior-still-applies", node=name))
    propositions, idle = _choose_propositions(outline, hypotheses[0], settings.get("propositions"))
    plain: Document = {name: settings.get(name) for name in _AS_STATED}
    return Question(
        hypotheses=hypotheses,
        tests=tests,
        propositions=propositions,
        priors=priors,
        watch=watch,
        thresholds=thresholds,
        samples=samples,
        setups=setups,
        notes=notes + idle,
        **{name: value for name, value in plain.items() if value is not None},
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
