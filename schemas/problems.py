"""An error, as RFC 9457 describes it, and the codes behind any text."""

from typing import Any

from marshmallow import Schema, fields


class MessageSchema(Schema):
    code = fields.String(required=True, metadata={"description": "Tolerate new ones."})
    arguments = fields.Dict(required=True)


def messages() -> fields.List[Any]:
    about = {"description": "The text beside it, as codes. What 0.1.0 stored has none."}
    return fields.List(fields.Nested(MessageSchema), metadata=about)


def note_messages() -> fields.List[Any]:
    return fields.List(messages(), metadata={"description": "For each of `notes`."})


class FaultSchema(Schema):
    detail = fields.String(required=True)
    messages = messages()
    pointer = fields.String(metadata={"description": "The field of the body, as a JSON Pointer."})
    parameter = fields.String(metadata={"description": "The query parameter."})


class ProblemSchema(Schema):
    type = fields.String(required=True)
    title = fields.String(required=True)
    status = fields.Integer(required=True)
    detail = fields.String(required=True)
    messages = messages()
    versions = fields.List(fields.Integer(), metadata={"description": "The events in the way."})
    errors = fields.List(fields.Nested(FaultSchema))
    findings = fields.List(fields.Dict(), metadata={"description": "Those that block a move."})
    conflicts = fields.List(fields.Dict(), metadata={"description": "Those that block an edit."})
    disagreements = fields.List(
        fields.Dict(), metadata={"description": "Those that block a merge."}
    )
