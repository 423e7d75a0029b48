"""What the API takes and gives about stored models."""

from typing import Any

import rfc8785
from marshmallow import Schema, ValidationError, fields, validate, validates_schema
from webargs.fields import DelimitedList

from schemas.fields import Count, Flag, Keyed, Name, Slug, Sparse, Strict, Text, choice, moment
from schemas.model_files import ModelFileSchema, bindings
from services.vocabulary import EXPORTS, FORMATS

_KEEPS = {"description": "The ids of the `conflicts` to settle this way."}


class UploadOptionsSchema(Strict):
    format = choice(*FORMATS, load_default="json")
    illustrative = Flag(
        metadata={"description": "Overrides the file. A model is illustrative unless it says not."}
    )
    base_revision = Count(
        metadata={"description": "What the file was edited from. Default: what it says it was."}
    )
    replaces = Count(
        0,
        metadata={"description": "Replace this revision whole, if it is the current one. 0: none."},
    )
    strict = Flag(metadata={"description": "Refuse a file of another kind, or with no base."})
    keep_yours = DelimitedList(Name(), metadata=_KEEPS)
    keep_current = DelimitedList(Name(), metadata=_KEEPS)
    message = Text(1_000)

    @validates_schema
    def merge_or_replace(self, options: dict[str, Any], **_: Any) -> None:
        if "replaces" in options and "base_revision" in options:
            raise ValidationError("Give `base_revision` or `replaces`, not both.", "replaces")


class Patch(fields.Dict):
    def _deserialize(self, value: Any, attr: str | None, data: Any, **options: Any) -> Any:
        """It is stored before it is checked, and NaN would be stored as null, which removes."""
        try:
            rfc8785.dumps(value)
        except rfc8785.CanonicalizationError:
            raise ValidationError("It holds NaN, an infinity or too large a number.") from None
        return super()._deserialize(value, attr, data, **options)  # type: ignore[no-untyped-call]


class EditSchema(Sparse):
    base_revision = Count(required=True)
    changes = Patch(
        required=True,
        metadata={"description": "A JSON Merge Patch on the document, with its lists keyed by id."},
    )
    keep_yours = fields.List(Name(), metadata=_KEEPS)
    keep_current = fields.List(Name(), metadata=_KEEPS)
    message = Text(1_000)


class ModuleSchema(Sparse):
    model = Slug(required=True)
    revision = Count()
    for_each = bindings()


class MergeSchema(Sparse):
    modules = fields.List(
        fields.Nested(ModuleSchema), required=True, validate=validate.Length(1, 50)
    )
    prefer_first = Flag(
        load_default=False,
        metadata={"description": "Settle a disagreement for the earlier module."},
    )
    message = Text(1_000)


class RevisionSchema(Schema):
    name = fields.String(required=True)
    kind = choice("network", "framework", "module", required=True)
    revision = fields.Integer(required=True)
    digest = fields.String(required=True)
    illustrative = fields.Boolean(required=True)
    message = fields.String(required=True, allow_none=True)
    notes = fields.List(
        fields.String(), required=True, metadata={"description": "Such as rescaled rows."}
    )
    created_at = moment()
    created_by = fields.String(required=True)


class StoredRevisionSchema(RevisionSchema):
    created = fields.Boolean(required=True, metadata={"description": "False if nothing changed."})


class RevisionWithDocumentSchema(RevisionSchema):
    document = fields.Nested(ModelFileSchema, required=True)


class DiffQuerySchema(Strict):
    against = Count(metadata={"description": "Default: the revision before."})


class DifferenceSchema(Schema):
    path = fields.List(fields.String(), required=True)
    before = fields.Raw(required=True, allow_none=True)
    after = fields.Raw(required=True, allow_none=True)
    text = fields.String(required=True)
    states = fields.List(fields.String(), metadata={"description": "For a row of a node's table."})
    given = fields.List(
        fields.List(fields.String()), metadata={"description": "That row's [parent, state] pairs."}
    )


class DiffSchema(Schema):
    items = fields.List(fields.Nested(DifferenceSchema), required=True)


class ExportQuerySchema(Strict):
    format = choice(*EXPORTS, required=True)
    revision = Count()
    as_network = Flag(
        load_default=False, metadata={"description": "Write a framework as an ordinary network."}
    )


class DerivationSchema(Sparse):
    revision = Count()
    hypotheses = fields.List(Name(), validate=validate.Length(1, 100))
    indicators = fields.List(Name())


class ComparisonQuerySchema(Sparse):
    revision = Count()
    framework = Slug(required=True)
    framework_revision = Count()


class ComparisonSchema(Schema):
    scenarios = fields.Integer(required=True)
    impossible = fields.Integer(required=True)
    exhaustive = fields.Boolean(required=True)
    hypotheses = Keyed(Keyed(fields.Float()), required=True)
