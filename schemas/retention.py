"""Holds, retention, erasure and the read log."""

from marshmallow import Schema, fields, validate

from schemas.fields import Count, Name, Slug, Strict, Text, moment
from schemas.listings import PagingSchema


class ReasonSchema(Strict):
    reason = Text(1_000, required=True, metadata={"description": "Such as an order's number."})
    reason.validators.append(validate.Regexp(r"\s*\S", error="Give a reason."))


class ErasureSchema(ReasonSchema):
    seen_version = Count(metadata={"description": "It is refused if the case has changed since."})


class HoldSchema(Schema):
    id = fields.String(required=True)
    reason = fields.String(required=True)
    placed_at = moment()
    placed_by = fields.String(required=True)
    released_at = moment(allow_none=True)
    released_by = fields.String(required=True, allow_none=True)


class TombstoneSchema(Schema):
    case = fields.String(required=True)
    version = fields.Integer(required=True)
    head = fields.String(required=True)
    erased_at = moment()
    erased_by = fields.String(required=True)
    reason = fields.String(required=True)
    complete = fields.Boolean(
        required=True, metadata={"description": "Whether Redis has been cleared too."}
    )


class RetentionPeriodSchema(Strict):
    closed_days = Count(
        1,
        100_000,
        required=True,
        allow_none=True,
        metadata={"description": "How long a closed case is kept after its last event."},
    )


class RetentionSchema(RetentionPeriodSchema):
    set_by = fields.String(required=True, allow_none=True)
    starts_at = moment(allow_none=True)
    cases_due = fields.Integer(
        required=True,
        metadata={"description": "How many that you may see it will erase when it starts, or now."},
    )


class ReadFilterSchema(PagingSchema):
    case = Slug()
    principal = Name()


class ReadSchema(Schema):
    case = fields.String(required=True)
    version = fields.Integer(required=True, allow_none=True)
    principal = fields.String(required=True)
    key_id = fields.String(required=True)
    what = fields.String(required=True)
    read_at = moment()
    request_id = fields.String(required=True, allow_none=True)
