"""What the API says about cases and their events."""

from marshmallow import Schema, fields

from schemas.events import FindingRecordedSchema, ThresholdSchema
from schemas.fields import Keyed, Weights, choice, moment, proposition_pair
from schemas.problems import ProblemSchema, messages

STANDINGS = ("ok", "conflict", "failed", "pending")


class NoEffectSchema(Schema):
    field = fields.String(required=True)
    reason = fields.String(required=True)
    messages = messages()


def no_effect() -> fields.List[NoEffectSchema]:
    about = {"description": "Each part of the event that was stored, but changes nothing."}
    return fields.List(fields.Nested(NoEffectSchema), metadata=about)


class ReceiptSchema(Schema):
    version = fields.Integer(required=True)
    head = fields.String(required=True, metadata={"description": "The chain's hash at `version`."})


class OpenedCaseSchema(ReceiptSchema):
    id = fields.String(required=True)


class OpeningSchema(OpenedCaseSchema):
    repeated = fields.Boolean(metadata={"description": "The same request had opened it before."})


class CaseSummarySchema(OpenedCaseSchema):
    agency = fields.String(required=True)
    title = fields.String(required=True, allow_none=True)
    reference = fields.String(required=True, allow_none=True)
    status = fields.String(required=True)
    model = fields.String(required=True)
    revision = fields.Integer(required=True)
    created_at = moment()
    updated_at = moment()


class VersionSchema(Schema):
    version = fields.Integer(required=True)
    assessed_version = fields.Integer(required=True, metadata={"description": "0 until the first."})
    failed_version = fields.Integer(required=True, metadata={"description": "0 if none failed."})


class LeadingSchema(Schema):
    hypothesis = fields.String(required=True)
    label = fields.String(required=True)
    state = fields.String(required=True)
    state_label = fields.String(required=True)
    posterior = Weights(required=True)
    tied = fields.Boolean(required=True, metadata={"description": "Another is as probable."})


class BriefAdviceSchema(Schema):
    action = fields.String(required=True)
    test = fields.String(required=True, allow_none=True)
    label = fields.String(required=True, allow_none=True)


class LabelledNodeSchema(Schema):
    node = fields.String(required=True)
    label = fields.String(required=True)


class CaseStandingSchema(Schema):
    status = choice(*STANDINGS, required=True)
    leading = fields.Nested(LeadingSchema, required=True, allow_none=True)
    advice = fields.Nested(BriefAdviceSchema, required=True, allow_none=True)
    conflict = fields.List(fields.Nested(LabelledNodeSchema), required=True, allow_none=True)


class ListedCaseSchema(CaseSummarySchema):
    standing = fields.Nested(
        CaseStandingSchema, required=True, metadata={"description": "Of the current version only."}
    )


class CaseTestSchema(Schema):
    id = fields.String(required=True)
    cost = fields.Float(required=True)
    turnaround = fields.Float(required=True)
    samples = Weights(required=True)
    requires = fields.List(fields.String(), required=True)
    setup = fields.String(required=True, allow_none=True)
    status = fields.String(
        required=True, metadata={"description": "open, ordered, done, unavailable or excluded."}
    )


class BatchItemSchema(Schema):
    id = fields.Raw(required=True, allow_none=True)
    source = fields.Raw(required=True, allow_none=True)
    case = fields.Raw(required=True, allow_none=True)
    status = fields.Integer(required=True, metadata={"description": "202 if it is stored."})
    version = fields.Integer()
    head = fields.String()
    no_effect = no_effect()
    problem = fields.Nested(ProblemSchema)


class BatchReceiptSchema(Schema):
    items = fields.List(fields.Nested(BatchItemSchema), required=True)


class FindingSchema(FindingRecordedSchema):
    """The data of a `finding.recorded` event, with what it means in the case's model."""

    mapping = fields.String(metadata={"description": "The digest of the mapping that was used."})
    source = fields.String(metadata={"description": "Who said it, if it is a report."})
    indicator = fields.String()
    performed_by = fields.String()
    occurred_at = fields.String(metadata={"format": "date-time"})
    event = fields.String(required=True)
    sender = fields.String(required=True)
    version = fields.Integer(required=True)


class CaseSchema(CaseSummarySchema):
    restricted_to = fields.List(fields.String(), required=True, allow_none=True)
    hypothesis = fields.String(required=True)
    hypotheses = fields.List(fields.String(), required=True)
    propositions = proposition_pair(required=True)
    priors = Keyed(Weights(), required=True)
    method = fields.String(required=True)
    watch = fields.List(fields.String(), required=True)
    budget = fields.Float(required=True, allow_none=True)
    spent = fields.Float(required=True, metadata={"description": "On tests ordered or done."})
    unfit = fields.List(
        fields.String(),
        required=True,
        metadata={"description": "Settings that do not fit the model. Their defaults are shown."},
    )
    deadline = fields.Float(required=True, allow_none=True)
    samples = Weights(required=True)
    setups = Weights(required=True)
    per_cost = fields.Boolean(required=True)
    priority = fields.Float(required=True)
    verbal_scale = Weights(required=True, allow_none=True)
    min_gain = fields.Float(required=True)
    thresholds = fields.List(fields.Nested(ThresholdSchema), required=True)
    tests = fields.List(fields.Nested(CaseTestSchema), required=True)
    findings = fields.List(fields.Nested(FindingSchema), required=True)


class WorksheetTestSchema(Schema):
    id = fields.String(required=True)
    label = fields.String(required=True, allow_none=True)
    states = fields.List(fields.String(), required=True)


class SentFindingSchema(FindingSchema):
    recorded_at = moment()
    retracted = fields.Boolean(required=True, metadata={"description": "By someone else."})


class WorksheetSchema(Schema):
    id = fields.String(required=True)
    version = fields.Integer(required=True)
    tests = fields.List(fields.Nested(WorksheetTestSchema), required=True)
    sent = fields.List(fields.Nested(SentFindingSchema), required=True)


class TrailEntrySchema(Schema):
    version = fields.Integer(required=True)
    title = fields.String(required=True)
    subject = fields.String(required=True, allow_none=True)
    details = fields.List(fields.String(), required=True)
    in_force = fields.Boolean(required=True, allow_none=True)
    by = fields.String(required=True)
    sender = fields.String(required=True, allow_none=True)
    recorded_at = moment()
    occurred_at = moment(allow_none=True)
    id = fields.String(required=True)
    hash = fields.String(required=True)


class SourceReportSchema(Schema):
    event = fields.String(required=True)
    sender = fields.String(required=True)
    source = fields.String(required=True)
    indicator = fields.String(required=True)
    state = fields.String(required=True)
    likelihood = Weights(
        required=True,
        metadata={"description": "For each real state, the chance that it says this."},
    )


class SourceReportsSchema(Schema):
    items = fields.List(fields.Nested(SourceReportSchema), required=True)


class EventSchema(Schema):
    version = fields.Integer(required=True)
    id = fields.String(required=True)
    sender = fields.String(required=True)
    principal = fields.String(required=True)
    key_id = fields.String(required=True)
    type = fields.String(required=True)
    data = fields.Dict(required=True, metadata={"description": "As it was sent."})
    resolved = fields.Dict(required=True, metadata={"description": "What it meant at the time."})
    occurred_at = moment(allow_none=True)
    performed_by = fields.String(required=True, allow_none=True)
    recorded_at = moment()
    salts = Keyed(fields.String(), required=True)
    previous = fields.String(required=True)
    hash = fields.String(required=True)
