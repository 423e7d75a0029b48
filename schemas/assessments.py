"""An assessment, as the API and the commands give it."""

from marshmallow import Schema, fields

from schemas.cases import FindingSchema
from schemas.events import ThresholdSchema
from schemas.fields import Count, Keyed, Strict, Weights, choice, moment


class PollSchema(Strict):
    min_version = Count(0, metadata={"description": "Default: the case's current version."})


class PendingSchema(Schema):
    status = choice("pending", required=True)


class ModelUsedSchema(Schema):
    name = fields.String(required=True)
    revision = fields.Integer(required=True, allow_none=True)
    illustrative = fields.Boolean(required=True)


class OutcomeSchema(Schema):
    probability = fields.Float(required=True)
    posterior = Weights(required=True, allow_none=True)


class RankedTestSchema(Schema):
    test = fields.String(required=True)
    score = fields.Float(required=True, allow_none=True)
    reason = fields.String(metadata={"description": "Why the score is null."})
    information_gain = fields.Float(required=True)
    cost = fields.Float(required=True)
    outcomes = Keyed(fields.Nested(OutcomeSchema), required=True)


class AdviceSchema(Schema):
    action = fields.String(
        required=True, metadata={"description": "test, wait, stop or resolve. Tolerate others."}
    )
    test = fields.String(required=True, allow_none=True)
    reason = fields.String(required=True)


class ConflictSchema(Schema):
    nodes = fields.List(fields.String(), required=True)
    events = fields.List(fields.String(), required=True)
    findings = fields.List(fields.Nested(FindingSchema))


class StandingSchema(ThresholdSchema):
    current = fields.Float(required=True)
    reached = fields.Boolean(required=True)


class _Verdict(Schema):
    version = fields.Integer()
    head = fields.String()
    engine = fields.String(required=True)
    status = choice("ok", "conflict", "failed", required=True)
    posteriors = Keyed(Weights(), required=True, allow_none=True)
    advice = fields.Nested(AdviceSchema, required=True, allow_none=True)
    thresholds = fields.List(fields.Nested(StandingSchema))
    conflict = fields.Nested(ConflictSchema)


class PublicationSchema(_Verdict):
    published_at = moment()


class AssessmentSchema(_Verdict):
    case = fields.String()
    origin = choice("published", "recomputed", "what-if")
    hypothesis = fields.String()
    method = fields.String()
    model = fields.Nested(ModelUsedSchema)
    prior = Weights()
    unmatched = fields.List(fields.String())
    notes = fields.List(fields.String())
    ranking = fields.List(fields.Nested(RankedTestSchema), required=True, allow_none=True)
    error = fields.String()
