"""What can be said to a case: its opening, its events, and a what-if."""

from datetime import UTC, datetime
from typing import Any

from marshmallow import (
    EXCLUDE,
    Schema,
    ValidationError,
    fields,
    post_load,
    validate,
    validates_schema,
)

from schemas.fields import (
    Amount,
    Count,
    Flag,
    Hypotheses,
    Keyed,
    Name,
    Slug,
    Sparse,
    State,
    Strict,
    Text,
    Weights,
    choice,
    proposition_pair,
)
from schemas.model_files import TestSchema
from schemas.probabilities import RatesSchema
from services.vocabulary import CASE_STATUSES, METHODS, MOVE_INSTRUCTIONS, TEST_STATUSES


class ReferenceSchema(Strict):
    """An earlier or later event of the case. A bare id means one from the same sender."""

    event = Name(required=True)
    sender = Name()


class Reference(fields.Field[Any]):
    def __init__(self, **options: Any) -> None:
        forms = [{"type": "string"}, {"$ref": "#/components/schemas/Reference"}]
        super().__init__(metadata={"oneOf": forms}, **options)

    def _deserialize(self, value: Any, attr: str | None, data: Any, **_: Any) -> Any:
        return (
            ReferenceSchema().load(value) if isinstance(value, dict) else Name().deserialize(value)
        )


class Result(fields.Field[Any]):
    """A state, or a likelihood for each state."""

    def __init__(self, **options: Any) -> None:
        likelihood = {"type": "object", "additionalProperties": {"type": "number"}}
        super().__init__(
            metadata={"anyOf": [{"type": ["string", "integer", "boolean", "null"]}, likelihood]},
            **options,
        )

    def _deserialize(self, value: Any, attr: str | None, data: Any, **_: Any) -> Any:
        return (Weights() if isinstance(value, dict) else State()).deserialize(value)


class Moment(fields.AwareDateTime):
    default_error_messages = dict.fromkeys(
        ("invalid", "invalid_awareness"), "Give a time with its zone, like 2027-01-02T09:30:00Z."
    )

    def _deserialize(self, value: Any, attr: str | None, data: Any, **options: Any) -> datetime:
        try:
            return super()._deserialize(value, attr, data, **options).astimezone(UTC)
        except OverflowError:
            raise self.make_error("invalid") from None


class _Coded(Sparse):
    """Names a test by the model's id for it, or by the sender's own `code`."""

    code = Name(metadata={"description": "The sender's own code, instead of `node` or `test`."})
    exhibit = Text(1_000)

    @staticmethod
    def need_one_of(data: dict[str, Any], *names: str, hint: str = "") -> None:
        given = [name for name in names if name in data]
        if len(given) != 1:
            either = " or ".join(f"`{name}`" for name in names)
            raise ValidationError(
                f"Give {either}{', not both.' if given else f'. {hint}'}".strip(),
                (given or names[:1])[-1],
            )


_RESTORE = {"description": "It counts even if the result that it corrects has been retracted."}


class FindingRecordedSchema(_Coded):
    node = Name()
    state = State()
    likelihood = Weights()
    inconclusive = Flag(
        validate=validate.Equal(True, error="Give true, or leave it out."),
        metadata={"description": "The test was done, and told nothing."},
    )
    result = Name(metadata={"description": "With `code`: the sender's own word."})
    likelihood_ratio = fields.Float(validate=validate.Range(min=0))
    confidence = fields.Float(
        validate=validate.Range(0, 1), metadata={"description": "A classifier's. Never a weight."}
    )
    run = Name()
    note = Text()
    keep_open = Flag()
    supersedes = Reference()
    restore = Flag(metadata=_RESTORE)

    @validates_schema
    def need_a_test_and_a_result(self, data: dict[str, Any], **_: Any) -> None:
        self.need_one_of(data, "node", "code")
        results = {
            "node": ("state", "likelihood", "inconclusive"),
            "code": ("result", "likelihood_ratio"),
        }
        own, other = ("code", "node") if "code" in data else ("node", "code")
        for name in data.keys() & {*results[other], *["confidence"] * (own == "node")}:
            raise ValidationError(f"This goes with `{other}`, not with `{own}`.", name)
        if "inconclusive" not in data:
            hint = "For a test with no result, send `inconclusive` or `test.updated`."
            self.need_one_of(data, *results[own][:2], hint=hint)
        elif "state" in data or "likelihood" in data:
            raise ValidationError("A test that was inconclusive has no result.", "inconclusive")


class FindingRetractedSchema(ReferenceSchema, Sparse):
    reason = Text()


class TestUpdatedSchema(_Coded):
    test = Name()
    status = choice(*TEST_STATUSES)
    cost = Amount()

    @validates_schema
    def need_a_change(self, data: dict[str, Any], **_: Any) -> None:
        self.need_one_of(data, "test", "code")
        if "status" not in data and "cost" not in data:
            raise ValidationError("Give `status`, `cost` or both.", "status")


class SourceReportedSchema(Sparse):
    source = Name(required=True)
    indicator = Name(required=True)
    state = State(required=True)
    note = Text()
    supersedes = Reference()
    restore = Flag(metadata=_RESTORE)


class SourceUpdatedSchema(RatesSchema):
    source = Name(required=True)
    indicator = Name(metadata={"description": "Default: whatever it reports on."})
    reason = Text()


class ThresholdSchema(Strict):
    node = Name(required=True)
    state = State(required=True)
    probability = fields.Float(required=True, validate=validate.Range(0, 1, min_inclusive=False))


class SettingsSchema(Strict):
    """Null puts a setting back to the model's, or to the default."""

    hypothesis = Hypotheses(allow_none=True)
    propositions = proposition_pair(allow_none=True)
    prior = Weights(allow_none=True)
    priors = Keyed(
        Weights(), allow_none=True, metadata={"description": "For several roots at once."}
    )
    tests = fields.List(fields.Nested(TestSchema), allow_none=True)
    method = choice(*METHODS, allow_none=True)
    watch = fields.List(Name(), allow_none=True)
    budget = Amount(allow_none=True)
    deadline = Amount(allow_none=True, metadata={"description": "The time left for tests."})
    samples = Keyed(Amount(), allow_none=True)
    setups = Keyed(Amount(), allow_none=True)
    per_cost = Flag(
        allow_none=True, metadata={"description": "Rank by information gain for the cost."}
    )
    priority = Amount(allow_none=True, metadata={"description": "The case's weight in triage."})
    verbal_scale = Keyed(
        fields.Float(validate=validate.Range(min=1)),
        allow_none=True,
        metadata={"description": "Each phrase, and the ratio at which it starts."},
    )
    min_gain = fields.Float(allow_none=True, validate=validate.Range(0, 1))
    thresholds = fields.List(
        fields.Nested(ThresholdSchema), allow_none=True, validate=validate.Length(max=100)
    )


class _CaseFields(SettingsSchema):
    title = Text(1_000, allow_none=True)
    reference = Text(255, allow_none=True)
    status = choice(*CASE_STATUSES)
    restricted_to = fields.List(
        Name(),
        allow_none=True,
        validate=validate.Length(1, 1_000),
        metadata={"description": "The only principals who may see the case. Null lifts that."},
    )
    model = Slug()
    revision = Count()


class NewCaseSchema(_CaseFields):
    id = Slug(required=True)
    model = Slug(required=True)


class MovedFindingSchema(ReferenceSchema):
    """What a finding becomes in the new model. Whatever is left out stays as it was."""

    node = Name()
    state = State()
    likelihood = Weights()

    @validates_schema
    def refuse_both(self, data: dict[str, Any], **_: Any) -> None:
        if "state" in data and "likelihood" in data:
            raise ValidationError("Give `state` or `likelihood`, not both.", "likelihood")


class CaseUpdatedSchema(_CaseFields):
    map = fields.List(fields.Nested(MovedFindingSchema))
    retract = fields.List(Reference())
    rename = Keyed(
        Name(allow_none=True),
        metadata={
            "description": "Each old node's new id. Null lets its status, cost and rates go."
        },
    )
    rename_sources = Keyed(Name(allow_none=True), metadata={"description": "The same for sources."})

    @validates_schema
    def need_a_change(self, data: dict[str, Any], **_: Any) -> None:
        if not data:
            raise ValidationError("Give at least one field to change.")
        if "model" not in data and "revision" not in data:
            for field in data.keys() & MOVE_INSTRUCTIONS:
                raise ValidationError("This goes only with `model` or `revision`.", field)


class WhatIfSchema(SettingsSchema):
    findings = Keyed(
        Result(allow_none=True),
        metadata={"description": "Each replaces what the case has for that node; null removes it."},
    )
    version = Count(metadata={"description": "The version to start from. Default: the current."})


DATA_SCHEMAS: dict[str, Schema] = {
    "finding.recorded": FindingRecordedSchema(),
    "finding.retracted": FindingRetractedSchema(),
    "source.reported": SourceReportedSchema(),
    "source.updated": SourceUpdatedSchema(),
    "test.updated": TestUpdatedSchema(),
    "case.updated": CaseUpdatedSchema(),
}


class NewEventSchema(Sparse):
    id = Name(required=True)
    type = choice(*DATA_SCHEMAS, required=True)
    data = fields.Dict(
        required=True,
        metadata={
            "description": "Its schema is the one named like the event's `type`.",
            "anyOf": [
                {"$ref": f"#/components/schemas/{each.__class__.__name__.removesuffix('Schema')}"}
                for each in DATA_SCHEMAS.values()
            ],
        },
    )
    occurred_at = Moment()
    performed_by = Text(1_000)
    seen_version = Count(
        metadata={"description": "It is refused if what it acts on has changed since this version."}
    )

    @post_load
    def load_data(self, event: dict[str, Any], **_: Any) -> dict[str, Any]:
        try:
            return {**event, "data": DATA_SCHEMAS[event["type"]].load(event["data"])}
        except ValidationError as error:
            raise ValidationError({"data": error.messages}) from None


class CloudEventSchema(NewEventSchema):
    """A CloudEvent, version 1.0. It loads to the same fields as a plain event, and `source`."""

    class Meta:
        unknown = EXCLUDE  # Extension attributes are other systems' business.

    specversion = choice("1.0", required=True)
    source = Name(required=True)
    subject = fields.String(metadata={"description": "The case's id."})
    occurred_at = Moment(data_key="time")
    performed_by = Text(1_000, data_key="performedby")
    seen_version = Count(data_key="seenversion")
