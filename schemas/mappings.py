"""A sending system's own codes and words, and what they mean in a model."""

from marshmallow import Schema, fields, validate

from schemas.events import Result
from schemas.fields import Keyed, Name, Slug, Sparse, Text, moment


class MappedTestSchema(Sparse):
    code = Name(required=True)
    model = Slug(metadata={"description": "Only for cases on this model."})
    exhibit = Text(1_000, metadata={"description": "Only for results on this exhibit."})
    node = Name(required=True)
    results = Keyed(
        Result(allow_none=True),
        metadata={"description": "Each word's state or likelihood; null if it is inconclusive."},
    )
    ratio_of = Name(metadata={"description": "The state that a likelihood ratio above 1 favours."})
    min_confidence = fields.Float(validate=validate.Range(0, 1))


class NewMappingSchema(Sparse):
    sender = Name(metadata={"description": "A principal or a source. Default: the mapping's name."})
    tests = fields.List(
        fields.Nested(MappedTestSchema), required=True, validate=validate.Length(min=1)
    )


class MappingSummarySchema(Schema):
    name = fields.String(required=True)
    sender = fields.String(required=True)
    digest = fields.String(required=True)
    updated_at = moment()
    updated_by = fields.String(required=True)


class MappingSchema(MappingSummarySchema):
    tests = fields.List(fields.Nested(MappedTestSchema), required=True)
