"""Subscriptions and their deliveries."""

from typing import Any

from marshmallow import Schema, fields, validate

from schemas.changes import ALWAYS_SENT
from schemas.events import Moment
from schemas.fields import Count, Flag, Slug, Sparse, Text, choice, moment
from services.vocabulary import CHANGE_TYPES

_PAYLOADS = ("full", "ids")


def _types(**options: Any) -> fields.List[str]:
    return fields.List(
        choice(*CHANGE_TYPES),
        validate=validate.Length(1, 20),
        metadata={"description": ALWAYS_SENT},
        **options,
    )


class NewSubscriptionSchema(Sparse):
    url = Text(2_000, required=True)
    case = Slug(metadata={"description": "Default: every case of the agency that you may see."})
    types = _types(load_default=list(CHANGE_TYPES))
    payload = choice(*_PAYLOADS, load_default="full")
    description = Text(1_000)


class SubscriptionChangeSchema(Sparse):
    url = Text(2_000)
    types = _types()
    payload = choice(*_PAYLOADS)
    description = Text(1_000)
    status = choice("active", "disabled")


class SubscriptionSchema(Schema):
    id = fields.String(required=True)
    principal = fields.String(required=True)
    url = fields.String(required=True)
    case = fields.String(required=True, allow_none=True)
    types = fields.List(fields.String(), required=True)
    payload = choice(*_PAYLOADS, required=True)
    description = fields.String(required=True, allow_none=True)
    status = choice("active", "disabled", required=True)
    created_at = moment()
    failing_since = moment(allow_none=True)
    disabled_at = moment(allow_none=True)
    paused_until = moment(allow_none=True)
    disabled_by = fields.String(
        required=True,
        allow_none=True,
        metadata={"description": "An admin, so only one may enable it."},
    )
    disabled_reason = fields.String(required=True, allow_none=True)


class SecretSchema(Schema):
    secret = fields.String(required=True, metadata={"description": "Shown only this once."})


class CreatedSubscriptionSchema(SubscriptionSchema, SecretSchema):
    pass


class RotationSchema(Sparse):
    overlap = Count(
        least=0,
        most=30 * 24 * 3600,
        load_default=24 * 3600,
        metadata={"description": "For how many seconds earlier secrets also sign."},
    )


class ReplaySchema(Sparse):
    since = Moment(required=True)
    until = Moment()
    delivered_too = Flag(load_default=False)


class _MaybePaused(Schema):
    paused_until = fields.String(
        metadata={"description": "The receiver asked for a rest, so nothing is sent until then."}
    )


class QueuedSchema(_MaybePaused):
    queued = fields.Integer(required=True)


class PingSchema(_MaybePaused):
    id = fields.String(required=True)


class DeliverySchema(Schema):
    id = fields.String(required=True)
    type = fields.String(required=True)
    case = fields.String(required=True, allow_none=True)
    version = fields.Integer(required=True, allow_none=True)
    status = choice("pending", "delivered", "failed", "withheld", required=True)
    attempts = fields.Integer(required=True, metadata={"description": "Since the last replay."})
    created_at = moment()
    next_attempt_at = moment(allow_none=True)


class AttemptSchema(Schema):
    started_at = moment()
    seconds = fields.Float(required=True)
    status_code = fields.Integer(required=True, allow_none=True)
    error = fields.String(required=True, allow_none=True)
