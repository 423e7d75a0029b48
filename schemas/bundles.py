"""An exported case."""

from typing import Any

from marshmallow import Schema, fields, validate
from webargs.fields import DelimitedList

from schemas.cases import EventSchema
from schemas.fields import Count, Keyed, Strict, choice, moment, proposition_pair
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


class _Propositions(fields.List[Any]):
    """`A,B` for two states; or the parameter twice, each time with one proposition's states."""

    is_multiple = True

    def __init__(self) -> None:
        super().__init__(fields.String(), metadata={"description": self.__doc__})

    def _deserialize(self, value: Any, attr: str | None, data: Any, **_: Any) -> Any:
        lists = [text.split(",") for text in value]
        return proposition_pair().deserialize(lists[0] if len(lists) == 1 else lists)


class ReportQuerySchema(BundleQuerySchema):
    propositions = _Propositions()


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
