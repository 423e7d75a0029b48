"""An error, as RFC 9457 describes it."""

from marshmallow import Schema, fields


class FaultSchema(Schema):
    detail = fields.String(required=True)
    pointer = fields.String(metadata={"description": "The field of the body, as a JSON Pointer."})
    parameter = fields.String(metadata={"description": "The query parameter."})


class ProblemSchema(Schema):
    type = fields.String(required=True)
    title = fields.String(required=True)
    status = fields.Integer(required=True)
    detail = fields.String(required=True)
    errors = fields.List(fields.Nested(FaultSchema))
    findings = fields.List(fields.Dict(), metadata={"description": "Those that block a move."})
    conflicts = fields.List(fields.Dict(), metadata={"description": "Those that block an edit."})
    disagreements = fields.List(
        fields.Dict(), metadata={"description": "Those that block a merge."}
    )
