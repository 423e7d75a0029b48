"""Importing a file of results."""

from zoneinfo import ZoneInfo

from marshmallow import Schema, ValidationError, fields

from schemas.fields import Flag, Keyed, Name, Strict, Text, Weights, choice
from services.vocabulary import RESULT_FORMATS


def _known_zone(name: str) -> None:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError, TypeError):
        raise ValidationError("Give a zone's IANA name, such as Europe/Amsterdam.") from None


class ImportOptionsSchema(Strict):
    format = choice(*RESULT_FORMATS, load_default="csv")
    source = Name(metadata={"description": "The sender, whose mapping is used. Default: you."})
    case = Text(255, metadata={"description": "The id or reference of the case of every row."})
    by_id = Flag(metadata={"description": "Read every name of a case as its id, not a reference."})
    dry_run = Flag(load_default=False)
    restore = Flag(
        load_default=False, metadata={"description": "Let a row undo its correction or retraction."}
    )
    decimal = choice("point", "comma")
    date_order = choice("dmy", "mdy")
    timezone = fields.String(validate=_known_zone, metadata={"description": "Default: UTC."})


class ImportedRowSchema(Schema):
    row = fields.String(required=True)
    case = fields.String(required=True)
    status = choice("added", "changed", "unchanged", "outdated", required=True)
    event = fields.String(required=True)
    sender = fields.String(required=True)
    version = fields.Integer(required=True)
    node = fields.String(required=True)
    state = fields.String(required=True, allow_none=True)
    likelihood = Weights(required=True, allow_none=True)


class ImportSchema(Schema):
    dry_run = fields.Boolean(required=True)
    counts = Keyed(fields.Integer(), required=True)
    ignored_columns = fields.List(fields.String(), required=True)
    rows = fields.List(fields.Nested(ImportedRowSchema), required=True)
