"""An assessment, as the API and the commands give it."""

from marshmallow import INCLUDE, Schema, fields

from schemas.cases import FindingSchema, ReceiptSchema, no_effect
from schemas.events import ThresholdSchema
from schemas.fields import Count, Keyed, Strict, Weights, choice, moment
from schemas.problems import messages, note_messages


class PollSchema(Strict):
    min_version = Count(0, metadata={"description": "Default: the case's current version."})


class PendingSchema(Schema):
    status = choice("pending", required=True)
    progress = fields.Float(metadata={"description": "For a job: the share that is done."})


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
    messages = messages()
    scores = Keyed(
        fields.Float(allow_none=True), metadata={"description": "For each of several hypotheses."}
    )
    information_gain = fields.Float(required=True)
    marginal_score = fields.Float(metadata={"description": "Its gain beyond the ordered tests."})
    cost = fields.Float(required=True)
    full_cost = fields.Float(metadata={"description": "With set-ups, and the tests that it needs."})
    gain_per_cost = fields.Float(allow_none=True)
    needs = fields.List(fields.String())
    rules_out = fields.List(fields.String())
    outcomes = Keyed(fields.Nested(OutcomeSchema), required=True)


class AdviceSchema(Schema):
    action = fields.String(
        required=True,
        metadata={"description": "test, wait, stop, drop or resolve. Tolerate others."},
    )
    test = fields.String(required=True, allow_none=True)
    reason = fields.String(required=True)
    messages = messages()
    pair = fields.List(
        fields.String(), metadata={"description": "Two tests that tell only together."}
    )
    leads_to = fields.String(metadata={"description": "The test that needs this one first."})
    keeps_room_for = fields.String(metadata={"description": "A better test, awaiting a result."})
    pair_search = choice("complete", "cut-short")


class ConflictSchema(Schema):
    nodes = fields.List(fields.String(), required=True)
    events = fields.List(fields.String(), required=True)
    findings = fields.List(fields.Nested(FindingSchema))


class StandingSchema(ThresholdSchema):
    current = fields.Float(required=True)
    reached = fields.Boolean(required=True)


class AttentionSchema(Schema):
    """Something that a person must settle before the numbers can be trusted."""

    code = fields.String(required=True, metadata={"description": "Tolerate new ones."})
    text = fields.String(required=True)
    messages = messages()
    events = fields.List(fields.String(), required=True)


class _Verdict(Schema):
    version = fields.Integer()
    head = fields.String()
    engine = fields.String(required=True)
    status = choice("ok", "conflict", "failed", required=True)
    posteriors = Keyed(Weights(), required=True, allow_none=True)
    advice = fields.Nested(AdviceSchema, required=True, allow_none=True)
    attention = fields.List(fields.Nested(AttentionSchema))
    thresholds = fields.List(fields.Nested(StandingSchema))
    conflict = fields.Nested(ConflictSchema)


class PublicationSchema(_Verdict):
    published_at = moment()


class AssessmentSchema(_Verdict):
    case = fields.String()
    origin = choice("published", "recomputed", "what-if")
    hypothesis = fields.String()
    hypotheses = fields.List(fields.String())
    forecasts = Keyed(Weights())
    method = fields.String()
    model = fields.Nested(ModelUsedSchema)
    prior = Weights()
    marginal_exact = fields.Boolean()
    unmatched = fields.List(fields.String())
    notes = fields.List(fields.String())
    note_messages = note_messages()
    ranking = fields.List(fields.Nested(RankedTestSchema), required=True, allow_none=True)
    error = fields.String()


class RemarkSchema(Schema):
    """Each kind of remark adds the figures behind it."""

    class Meta:
        unknown = INCLUDE

    kind = fields.String(required=True)
    text = fields.String(required=True)
    messages = messages()


class ImpactSchema(Schema):
    indicator = fields.String(required=True)
    hypotheses = fields.List(fields.String(), required=True)
    likelihood_ratio = fields.Float(required=True, allow_none=True)
    shift = fields.Float(required=True)
    exact = fields.Boolean(required=True)


class OfCaseSchema(Schema):
    case = fields.String()
    version = fields.Integer()
    head = fields.String()


class AuditSchema(OfCaseSchema):
    favoured = fields.Dict(
        required=True, allow_none=True, metadata={"description": "Null in a tie."}
    )
    attention = fields.List(fields.Nested(AttentionSchema))
    tied = fields.List(fields.Dict(), required=True)
    remarks = fields.List(fields.Nested(RemarkSchema), required=True)
    impacts = fields.List(fields.Nested(ImpactSchema), required=True)
    notes = fields.List(fields.String(), required=True)


class EventReceiptSchema(ReceiptSchema):
    no_effect = no_effect()
    assessment = fields.Nested(
        AssessmentSchema, metadata={"description": "With `Prefer: return=representation`."}
    )
