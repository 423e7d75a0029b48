"""A model's document, as it is written in a file and stored; and a stored revision of it."""

import hashlib
from collections.abc import Sequence
from typing import Annotated, Any, Required, TypedDict

import msgspec
import rfc8785

from weighbridge.domain.shapes import (
    Amount,
    Answer,
    Between,
    Default,
    Form,
    FreeText,
    FrozenRecord,
    Line,
    Moment,
    Name,
    Record,
    State,
    Text,
    about,
)
from weighbridge.vocabulary import ModelKind

Probabilities = Annotated[Any, Form.PROBABILITY]
States = Annotated[list[State], Between(1, 10_000)]
Hypotheses = Name | Annotated[list[Name], Between(1, 1_000)]
PropositionPair = Annotated[
    Sequence[State | Annotated[Sequence[State], Between(1)]],
    Between(2, 2, "Give two: each a state, or a list of states."),
    about("What the likelihood ratio compares, of the first hypothesis."),
]
# The values of the placeholders, for each time that something is repeated.
Bindings = Annotated[list[dict[Name, State]], Between(1, 10_000)]


class TestEntry(TypedDict, total=False):
    id: Required[Name]
    cost: Amount
    turnaround: Annotated[Amount, about("In the same unit as a deadline, such as days.")]
    samples: Annotated[dict[Name, Amount], about("How much of each sample it uses up.")]
    requires: Annotated[list[Name], about("Tests that must be done first.")]
    setup: Annotated[Name, about("A cost that is paid once, by the first test to need it.")]


class Rates(TypedDict, total=False):
    """How reliable a source is."""

    true_positive: Annotated[
        Probabilities, about("The chance that it says positive if that is so.")
    ]
    false_positive: Annotated[Probabilities, about("The chance that it says positive if not.")]
    says: Annotated[
        Probabilities,
        about("Instead of the two rates: for each real state, the chance that it says each."),
    ]


class _Described(TypedDict, total=False):
    id: Required[Name]
    label: Line
    description: Text


class _Signs(TypedDict, total=False):
    positive: State
    negative: State


class _Stated(TypedDict):
    states: States


class _BooleanByDefault(TypedDict, total=False):
    states: States


class NodeEntry(_Described, _Stated, _Signs, total=False):
    parents: Annotated[list[Name], Default(list)]
    position: Annotated[list[Annotated[float, Between(-1e9, 1e9)]], Between(2, 2)]
    table: Required[
        Annotated[
            list[list[float]],
            Form.TABLE,
            about("A row for each combination of parent states, the last parent fastest."),
        ]
    ]


class HypothesisEntry(_Described, _BooleanByDefault, _Signs, total=False):
    prior: Annotated[Probabilities, about("P(true), or one for each state. Default: even.")]
    alternative_to: Annotated[Name, about("The hypothesis that this one rivals.")]


class IndicatorEntry(_Described, _BooleanByDefault, _Signs, total=False):
    category: Annotated[Line, about("Nested with `/`, as in `Scene/Tyre marks`.")]
    links: Annotated[
        dict[Name, Probabilities], about('For each hypothesis: {"if_true": P, "if_false": P}.')
    ]


class ExclusionEntry(_Described, total=False):
    hypotheses: Required[Annotated[list[Name], Between(1, 1_000)]]
    exhaustive: Annotated[bool, about("Whether one of them must be true. Default: no.")]


class JointEntry(_Described):
    indicators: Annotated[list[Name], Between(1)]
    hypotheses: Annotated[list[Name], Between(1)]
    table: Annotated[Probabilities, about("A row for each combination of the hypotheses' states.")]


class SourceEntry(_Described, Rates, total=False):
    indicators: dict[Name, Rates]


class _Sections(TypedDict, total=False):
    tests: list[TestEntry]
    exclusive: list[list[Name]]
    samples: dict[Name, Amount]
    setups: dict[Name, Amount]
    nodes: list[NodeEntry]
    hypotheses: list[HypothesisEntry]
    exclusions: list[ExclusionEntry]
    indicators: list[IndicatorEntry]
    joints: list[JointEntry]
    sources: list[SourceEntry]


class RepeatEntry(_Sections):
    id: Name
    for_each: Bindings


class _Heading(TypedDict, total=False):
    kind: ModelKind
    name: Name
    description: Annotated[FreeText, Between(most=100_000)]
    based_on: Annotated[Text, about("An export's note of its revision. It is not stored.")]
    notes: Annotated[list[Text], about("Shown whenever the model is loaded.")]
    illustrative: Annotated[bool, Default(lambda: True)]
    hypothesis: Hypotheses
    propositions: PropositionPair
    scale: dict[Name, Probabilities]


class ModelFile(_Heading, _Sections, total=False):
    repeat: list[RepeatEntry]


class Pin(FrozenRecord, frozen=True, order=True):
    """One revision of one of an agency's models."""

    name: str
    revision: int
    digest: str


class Revision(Record):
    name: str
    kind: ModelKind
    revision: int
    digest: str
    illustrative: bool
    message: str | None
    notes: Annotated[list[str], about("Such as rescaled rows.")]
    created_at: Moment
    created_by: str

    @property
    def pin(self) -> Pin:
        return Pin(self.name, self.revision, self.digest)


class StoredRevision(Revision):
    created: Annotated[bool, about("False if nothing changed.")]


class RevisionWithDocument(Revision):
    document: Annotated[msgspec.Raw, about("As `ModelFile` describes it.")]


class Difference(Record):
    path: list[str]
    before: Any
    after: Any
    text: str
    states: Annotated[list[str] | None, about("For a row of a node's table.")] = None
    given: Annotated[list[list[str]] | None, about("That row's [parent, state] pairs.")] = None


class Differences(Answer):
    items: list[Difference]

    def __bool__(self) -> bool:
        return bool(self.items)


class ModuleValue(Record):
    module: str
    value: Any


class Disagreement(Record):
    path: list[str]
    values: list[ModuleValue]
    text: str


def digest_of(document: Any) -> str:
    return hashlib.sha256(rfc8785.dumps(document)).hexdigest()
