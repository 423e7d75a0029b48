"""An exported case."""

from typing import Any

from marshmallow import Schema, fields, validate
from webargs.fields import DelimitedList

from schemas.cases import EventSchema
from schemas.fields import Count, Keyed, State, Strict, choice, moment
from services.vocabulary import FREE_TEXT


class _Withheld(DelimitedList):
    """Also takes a repeated parameter. Reading only the first would disclose the others."""

    is_multiple = True

    def _deserialize(self, value: Any, attr: str | None, data: Any, **options: Any) -> Any:
        joined = ",".join(value) if isinstance(value, list) else value
        return super()._deserialize(joined, attr, data, **options)  # type: ignore[no-untyped-call]


class BundleQuerySchema(Strict):
    version = Count()
    withhold = _Withheld(
        fields.String(
            validate=validate.Regexp(
                rf"^([1-9][0-9]*:)?({'|'.join(FREE_TEXT)})$(?!\n)",
                error=f"Name one of {', '.join(FREE_TEXT)}; or one event's, like 7:note.",
            )
        ),
        load_default=list,
    )


class ReportQuerySchema(BundleQuerySchema):
    propositions = DelimitedList(State(), validate=validate.Length(equal=2))


class BundledEventSchema(EventSchema):
    withheld = fields.List(choice(*FREE_TEXT), required=True)


class BundleSchema(Schema):
    format = choice("weighbridge-bundle", required=True)
    format_version = fields.Integer(
        required=True, validate=validate.Equal(1, error="A newer Weighbridge made this bundle.")
    )
    exported_at = moment()
    agency = fields.String(required=True)
    case = fields.String(required=True)
    version = fields.Integer(required=True)
    head = fields.String(required=True)
    models = Keyed(fields.Dict(), required=True)
    events = fields.List(
        fields.Nested(BundledEventSchema), required=True, validate=validate.Length(min=1)
    )
    assessment = fields.Dict(required=True)
