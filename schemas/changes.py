"""What webhooks and the change feed carry."""

from marshmallow import Schema, fields, validate
from webargs.fields import DelimitedList

from schemas.assessments import AdviceSchema, AttentionSchema, ConflictSchema, StandingSchema
from schemas.events import ThresholdSchema
from schemas.fields import Keyed, Strict, Weights, choice, moment
from services.vocabulary import CHANGE_TYPES

ALWAYS_SENT = "`case.erased` is sent whether or not it is named."


class ChangeDataSchema(Schema):
    """An ids-only payload has just `case`, `version`, `previous_version` and `head`.

    `case.erased` has just `case`.
    """

    case = fields.String()
    version = fields.Integer()
    head = fields.String()
    engine = fields.String()
    status = choice("ok", "conflict", "failed")
    posteriors = Keyed(Weights(), allow_none=True)
    advice = fields.Nested(AdviceSchema, allow_none=True)
    attention = fields.List(fields.Nested(AttentionSchema))
    thresholds = fields.List(fields.Nested(StandingSchema))
    conflict = fields.Nested(ConflictSchema)
    error = fields.String()
    previous_version = fields.Integer(allow_none=True)
    previous_advice = fields.Nested(AdviceSchema, allow_none=True)
    threshold = fields.Nested(ThresholdSchema)
    direction = choice("up", "down")
    probability = fields.Float()
    previous_probability = fields.Float(allow_none=True)
    subscription = fields.String(metadata={"description": "Only in a ping."})


class ChangeSchema(Schema):
    """A structured CloudEvent."""

    specversion = choice("1.0", required=True)
    id = fields.String(required=True, metadata={"description": "The same on every attempt."})
    source = fields.String(required=True)
    type = choice(*CHANGE_TYPES, "ping", required=True)
    time = moment()
    subject = fields.String(metadata={"description": "The case's id."})
    datacontenttype = choice("application/json", required=True)
    data = fields.Nested(ChangeDataSchema, required=True)


class FeedQuerySchema(Strict):
    after = fields.String(
        load_default="0",
        validate=validate.Regexp(
            r"^(latest|[0-9]{1,18})$(?!\n)", error="Give a cursor, or `latest`."
        ),
        metadata={"description": "A cursor, or `latest` to skip the past. Default: the start."},
    )
    limit = fields.Integer(load_default=100, validate=validate.Range(1, 1_000))
    types = DelimitedList(
        choice(*CHANGE_TYPES), load_default=list, metadata={"description": ALWAYS_SENT}
    )


class FeedSchema(Schema):
    items = fields.List(fields.Nested(ChangeSchema), required=True)
    cursor = fields.String(
        required=True, metadata={"description": "Store it once the items are handled."}
    )
    next = fields.String(required=True)
