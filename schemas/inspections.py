"""A model's names, what its check found, and a case's beliefs."""

from marshmallow import Schema, fields

from schemas.assessments import OfCaseSchema
from schemas.fields import Keyed, Name, Strict, Weights
from schemas.problems import note_messages


def _names(description: str = "") -> fields.List[str]:
    return fields.List(fields.String(), required=True, metadata={"description": description})


class OutlinedNodeSchema(Schema):
    id = fields.String(required=True)
    label = fields.String(required=True, allow_none=True)
    states = _names()
    parents = _names()
    positive = fields.String(required=True, allow_none=True)
    negative = fields.String(required=True, allow_none=True)


class OutlineSchema(Schema):
    nodes = fields.List(fields.Nested(OutlinedNodeSchema), required=True)
    hypothesis = _names("What a case weighs by default. Empty if the model names nothing.")
    hypotheses = _names("A framework's. Empty for a network.")
    indicators = _names("A framework's. Empty for a network.")
    claims = fields.List(
        _names(), required=True, metadata={"description": "Each [hypothesis, state] that can lead."}
    )
    sources = Keyed(fields.Dict(), required=True)


class CategoriesSchema(Schema):
    categories = Keyed(fields.String(), required=True)


class CheckQuerySchema(Strict):
    hypothesis = Name(metadata={"description": "Default: the model's."})


class ZeroSchema(Schema):
    test = fields.String(
        required=True, allow_none=True, metadata={"description": "Null: the prior."}
    )
    result = fields.String(required=True, allow_none=True)
    rules_out = _names("States of the hypothesis.")


class CheckSchema(Schema):
    nodes = fields.Integer(required=True)
    hypothesis = fields.String(required=True, allow_none=True)
    tests = fields.Integer(required=True)
    uninformative = _names("Tests that can never inform the hypothesis.")
    only_with_others = _names("Tests that tell nothing alone.")
    not_tests = _names("Leaves that are not tests, so that they are never advised.")
    zeros = fields.List(fields.Nested(ZeroSchema), required=True)
    entries = fields.Integer(required=True)
    megabytes = fields.Float(required=True)
    notes = _names()
    note_messages = note_messages()


class BeliefsSchema(OfCaseSchema):
    beliefs = Keyed(
        Weights(), required=True, allow_none=True, metadata={"description": "Null in a conflict."}
    )
