"""Paging and filters."""

from typing import Any

from marshmallow import Schema, fields, validate
from webargs.fields import DelimitedList

from schemas.cases import STANDINGS
from schemas.events import DATA_SCHEMAS
from schemas.fields import Count, Name, Slug, Strict, Text, choice
from services.vocabulary import CASE_STATUSES


class PagingSchema(Strict):
    limit = fields.Integer(load_default=100, validate=validate.Range(1, 1_000))
    after = Count(
        0, 2**53, metadata={"description": "Where the page starts. Follow `next` instead."}
    )


class ModelFilterSchema(PagingSchema):
    q = Text(255, metadata={"description": "Part of the name, in any letter case."})


class CaseFilterSchema(PagingSchema):
    q = Text(255, metadata={"description": "Part of the id, title or reference."})
    status = choice(*CASE_STATUSES)
    model = Slug()
    reference = Text(255)
    ids = DelimitedList(
        Slug(),
        validate=validate.Length(max=100),
        metadata={"description": "Only these cases, separated by commas."},
    )
    assessment = choice(
        *STANDINGS, metadata={"description": "A page may then be short, and still have a `next`."}
    )
    advice = choice(
        *("test", "wait", "stop", "drop", "resolve"),
        metadata={"description": "The advised action. Pages are as for `assessment`."},
    )


class KeyFilterSchema(PagingSchema):
    q = Text(255, metadata={"description": "Part of the principal, the id or the role."})
    status = choice("active", "revoked")


class SubscriptionFilterSchema(PagingSchema):
    status = choice("active", "disabled")


class DeliveryFilterSchema(PagingSchema):
    status = choice("pending", "delivered", "failed", "withheld")


class EventFilterSchema(PagingSchema):
    type = choice("case.opened", "case.reassessed", *DATA_SCHEMAS)
    sender = Name()


def page_of(item: type[Schema]) -> type[Schema]:
    members: dict[str, fields.Field[Any]] = {
        "items": fields.List(fields.Nested(item), required=True),
        "next": fields.String(required=True, allow_none=True),
    }
    return Schema.from_dict(members, name=f"{item.__name__.removesuffix('Schema')}Page")
