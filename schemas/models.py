"""Model files, and what the API says about stored models."""

from typing import Any

from marshmallow import Schema, ValidationError, fields, pre_load, validate

from schemas.fields import Amount, Flag, Name, Sparse, State, Strict, Text, choice, moment
from services.vocabulary import FORMATS


class Table(fields.Raw):
    """Rows of numbers. A marshmallow field for each number would be far too slow."""

    def _deserialize(self, value: Any, attr: str | None, data: Any, **_: Any) -> list[list[float]]:
        if not isinstance(value, list) or not all(isinstance(row, list) for row in value):
            raise ValidationError("Must be a list of rows, each a list of numbers: [[0.9, 0.1]].")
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

    @pre_load
    def allow_bare_id(self, data: Any, **_: Any) -> Any:
        return {"id": data} if isinstance(data, str) else data


class NodeSchema(Sparse):
    id = Name(required=True)
    label = Text(1_000)
    description = Text()
    states = fields.List(State(), required=True, validate=validate.Length(min=1, max=10_000))
    positive = State()
    negative = State()
    parents = fields.List(Name(), load_default=list)
    table = Table(
        required=True,
        metadata={
            "type": "array",
            "items": {"type": "array", "items": {"type": "number"}},
            "description": "A row for each combination of parent states, the last parent fastest.",
        },
    )


class NetworkSchema(Sparse):
    kind = choice("network", load_default="network")
    name = Name()
    description = Text(100_000)
    illustrative = Flag(load_default=True)
    hypothesis = Name()
    tests = fields.List(fields.Nested(TestSchema))
    exclusive = fields.List(fields.List(Name()))
    nodes = fields.List(fields.Nested(NodeSchema), required=True, validate=validate.Length(min=1))


class UploadOptionsSchema(Strict):
    format = choice(*FORMATS, load_default="json")
    illustrative = Flag(
        metadata={"description": "Overrides the file. A model is illustrative unless it says not."}
    )


class RevisionSchema(Schema):
    name = fields.String(required=True)
    revision = fields.Integer(required=True)
    digest = fields.String(required=True)
    illustrative = fields.Boolean(required=True)
    notes = fields.List(fields.String(), required=True, metadata={"description": "Rescaled rows."})
    created_at = moment()
    created_by = fields.String(required=True)


class RevisionWithDocumentSchema(RevisionSchema):
    document = fields.Nested(NetworkSchema, required=True)
