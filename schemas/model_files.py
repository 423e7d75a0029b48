"""Model files."""

from itertools import chain
from typing import Any

from marshmallow import Schema, ValidationError, fields, post_load, pre_load, validate

from schemas.fields import (
    Amount,
    Flag,
    Hypotheses,
    Keyed,
    Name,
    Sparse,
    State,
    Strict,
    Text,
    choice,
    proposition_pair,
)
from schemas.probabilities import RatesSchema, Typed
from services.vocabulary import FRAMEWORK_SECTIONS


class Table(fields.Raw):
    """Rows of numbers. A marshmallow field for each number would be far too slow."""

    def _deserialize(self, value: Any, attr: str | None, data: Any, **_: Any) -> list[list[float]]:
        if not isinstance(value, list) or not all(isinstance(row, list) for row in value):
            raise ValidationError("Must be a list of rows, each a list of numbers: [[0.9, 0.1]].")
        if set(map(type, chain.from_iterable(value))) == {float}:
            return value
        rows = []
        for index, row in enumerate(value):
            try:
                if bool in map(type, row):
                    raise TypeError
                rows.append(list(map(float, row)))
            except (TypeError, ValueError, OverflowError):
                problem = f"Row {index + 1} must hold only numbers, written like 0.25 or 1e-9."
                raise ValidationError({index: [problem]}) from None
        return rows


class TestSchema(Strict):
    id = Name(required=True)
    cost = Amount()
    turnaround = Amount(metadata={"description": "In the same unit as a deadline, such as days."})
    samples = Keyed(Amount(), metadata={"description": "How much of each sample it uses up."})
    requires = fields.List(Name(), metadata={"description": "Tests that must be done first."})
    setup = Name(
        metadata={"description": "A cost that is paid once, by the first test to need it."}
    )

    @pre_load
    def allow_bare_id(self, data: Any, **_: Any) -> Any:
        return {"id": data} if isinstance(data, str) else data


class _Described(Sparse):
    id = Name(required=True)
    label = Text(1_000)
    description = Text()


class _Variable(_Described):
    states = fields.List(State(), validate=validate.Length(min=1, max=10_000))
    positive = State()
    negative = State()


class NodeSchema(_Variable):
    states = fields.List(State(), required=True, validate=validate.Length(min=1, max=10_000))
    parents = fields.List(Name(), load_default=list)
    position = fields.List(
        fields.Float(validate=validate.Range(-1e9, 1e9)), validate=validate.Length(equal=2)
    )
    table = Table(
        required=True,
        metadata={
            "type": "array",
            "items": {"type": "array", "items": {"type": "number"}},
            "description": "A row for each combination of parent states, the last parent fastest.",
        },
    )


class HypothesisSchema(_Variable):
    prior = Typed("P(true), or a probability for each state. Default: even.")
    alternative_to = Name(metadata={"description": "The hypothesis that this one rivals."})


class IndicatorSchema(_Variable):
    category = Text(1_000, metadata={"description": "Nested with `/`, as in `Scene/Tyre marks`."})
    links = Keyed(Typed('For each hypothesis: {"if_true": P, "if_false": P}.'))


class ExclusionSchema(_Described):
    hypotheses = fields.List(Name(), required=True, validate=validate.Length(1, 1_000))
    exhaustive = Flag(metadata={"description": "Whether one of them must be true. Default: no."})


class JointSchema(_Described):
    indicators = fields.List(Name(), required=True, validate=validate.Length(min=1))
    hypotheses = fields.List(Name(), required=True, validate=validate.Length(min=1))
    table = Typed("A row for each combination of the hypotheses' states.", required=True)


class SourceSchema(_Described, RatesSchema):
    NEEDS_RATES = False

    indicators = Keyed(fields.Nested(RatesSchema))


def _entries(schema: type[Schema]) -> fields.List[Any]:
    return fields.List(fields.Nested(schema))


def bindings(**options: Any) -> fields.List[Any]:
    """The values of the placeholders, for each time that something is repeated."""
    return fields.List(Keyed(State()), validate=validate.Length(1, 10_000), **options)


class _Sections(Sparse):
    tests = _entries(TestSchema)
    exclusive = fields.List(fields.List(Name()))
    samples = Keyed(Amount())
    setups = Keyed(Amount())
    nodes = _entries(NodeSchema)
    hypotheses = _entries(HypothesisSchema)
    exclusions = _entries(ExclusionSchema)
    indicators = _entries(IndicatorSchema)
    joints = _entries(JointSchema)
    sources = _entries(SourceSchema)


class RepeatSchema(_Sections):
    id = Name(required=True)
    for_each = bindings(required=True)


class _Heading(Sparse):
    kind = choice("network", "framework", "module")
    name = Name()
    description = Text(100_000)
    based_on = Text(metadata={"description": "An export's note of its revision. It is not stored."})
    notes = fields.List(Text(), metadata={"description": "Shown whenever the model is loaded."})
    illustrative = Flag(load_default=True)
    hypothesis = Hypotheses()
    propositions = proposition_pair()
    scale = Keyed(Typed())


class ModelFileSchema(_Sections, _Heading):
    repeat = _entries(RepeatSchema)

    @post_load
    def settle_kind(self, document: dict[str, Any], **_: Any) -> dict[str, Any]:
        kind = document.get("kind", "framework" if "hypotheses" in document else "network")
        foreign = {"network": FRAMEWORK_SECTIONS, "framework": ("nodes",), "module": ()}[kind]
        for section in foreign:
            if any(section in each for each in (document, *document.get("repeat", ()))):
                raise ValidationError(f"A {kind} cannot have these.", section)
        document.pop("based_on", None)
        return {"kind": kind, **document}
