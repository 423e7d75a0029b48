"""Plans, batches, triage and explanations."""

from marshmallow import Schema, fields

from schemas.assessments import AdviceSchema, AttentionSchema, OfCaseSchema
from schemas.events import Result, SettingsSchema, WhatIfSchema
from schemas.fields import (
    Amount,
    Count,
    Keyed,
    Name,
    Proposition,
    Slug,
    Sparse,
    Text,
    Weights,
    choice,
    proposition_pair,
)
from schemas.problems import messages


class SequenceQuerySchema(WhatIfSchema):
    assume = choice("positive", "negative", load_default="positive")


class PlanQuerySchema(WhatIfSchema):
    budget = Amount(
        allow_none=True, metadata={"description": "For this plan. Default: what the case has left."}
    )


class BatchQuerySchema(PlanQuerySchema):
    size = Count(most=60)


class ExplanationQuerySchema(WhatIfSchema):
    entries = Count(0, 100, load_default=5, metadata={"description": "How many sensitivities."})


class TriageQuerySchema(Sparse):
    capacity = Amount(required=True)
    model = Slug()
    tests = fields.List(
        Name(), metadata={"description": "The tests that this lab can do. Default: all."}
    )


class TriageCaseSchema(SettingsSchema):
    """A line of the file that `weighbridge triage` reads."""

    id = Name(required=True)
    model = Text(4_000, required=True)
    findings = Keyed(Result(), load_default=dict)
    ordered = fields.List(Name(), load_default=list)


class _OfHypothesis(OfCaseSchema):
    hypothesis = fields.String(required=True)
    hypotheses = fields.List(fields.String(), metadata={"description": "If several are weighed."})
    attention = fields.List(fields.Nested(AttentionSchema))


class _Advised(_OfHypothesis):
    advice = fields.Nested(
        AdviceSchema, required=True, metadata={"description": "The live advice, at these limits."}
    )


class SequenceStepSchema(Schema):
    test = fields.String(required=True)
    score = fields.Float(required=True, allow_none=True)
    result = fields.String(required=True, allow_none=True)
    posterior = Weights(required=True)


class SequenceSchema(_OfHypothesis):
    method = fields.String(required=True)
    assume = fields.String(required=True)
    steps = fields.List(fields.Nested(SequenceStepSchema), required=True)
    ceiling = fields.Float(required=True, allow_none=True)
    stop_after = fields.Integer(required=True, allow_none=True)


class PlanSchema(_Advised):
    expected_gain = fields.Float(required=True)
    expected_cost = fields.Float(required=True)
    budget = fields.Float(
        required=True, allow_none=True, metadata={"description": "The most that a path may cost."}
    )
    spent = fields.Float(required=True, metadata={"description": "Before this plan."})
    optimal = fields.Boolean(required=True)
    truncated = fields.Boolean(required=True)
    tree = fields.Dict(
        required=True,
        allow_none=True,
        metadata={
            "description": "`test`, `cost`, `probabilities`, and a tree or null for each outcome."
        },
    )


class _Chosen(Schema):
    tests = fields.List(fields.String(), required=True)
    expected_gain = fields.Float(required=True)
    cost = fields.Float(required=True)


class BatchSchema(_Advised, _Chosen):
    turnaround = fields.Float(required=True)
    optimal = fields.Boolean(required=True)
    exact = fields.Boolean(required=True)


class TriageItemSchema(_Chosen):
    case = fields.String(required=True)
    version = fields.Integer()
    priority = fields.Float(required=True)


class SkippedCaseSchema(Schema):
    case = fields.String(required=True)
    version = fields.Integer()
    reason = fields.String(required=True)
    messages = messages()


class TriageSchema(Schema):
    capacity = fields.Float(required=True)
    cost = fields.Float(required=True)
    weighted_gain = fields.Float(required=True)
    optimal = fields.Boolean(required=True)
    items = fields.List(fields.Nested(TriageItemSchema), required=True)
    unknown_tests = fields.List(
        fields.String(), required=True, metadata={"description": "Those named that no case has."}
    )
    skipped = fields.List(fields.Nested(SkippedCaseSchema), required=True)


class _Ratio(Schema):
    log10 = fields.Float(required=True, allow_none=True)
    times = fields.String(
        required=True, allow_none=True, metadata={"description": "The larger over the smaller."}
    )
    verbal = fields.String(required=True, allow_none=True)
    text = fields.String(required=True)


class RatioSchema(_Ratio):
    propositions = proposition_pair(required=True)
    excluded = fields.List(Proposition(), required=True)
    favours = Proposition(required=True, allow_none=True)
    messages = messages()
    uses_prior = fields.Boolean(required=True)


class StateRatioSchema(_Ratio):
    """One state against all the others."""

    excluded = fields.List(choice("state", "others"), required=True)
    favours = choice("state", "others", required=True, allow_none=True)


class WeightSchema(Schema):
    node = fields.String(required=True)
    result = Result(required=True)
    run = fields.String(required=True, allow_none=True)
    source = fields.String(required=True, allow_none=True)
    log10_ratio_change = fields.Float(required=True, allow_none=True)
    excludes = fields.Boolean(required=True)
    posterior_change = Keyed(fields.Float(), required=True)


class SensitivitySchema(Schema):
    node = fields.String(required=True)
    state = fields.String(required=True)
    source = fields.String(metadata={"description": "Then it is the chance of its report."})
    given = Keyed(fields.String(), required=True)
    value = fields.Float(required=True)
    range = fields.List(
        fields.Float(), required=True, metadata={"description": "The entry's plausible range."}
    )
    log10_ratio_range = fields.List(
        fields.Float(allow_none=True),
        required=True,
        metadata={"description": "The least and the greatest over `range`. Null: no bound."},
    )
    log10_ratio_change = fields.Float(required=True, allow_none=True)
    slope = fields.Float(required=True)
    advice_holds = fields.List(fields.Float(), required=True)


class ExplanationSchema(_OfHypothesis):
    prior = Weights(required=True)
    posterior = Weights(required=True)
    likelihood_ratio = fields.Nested(RatioSchema, required=True)
    ratios = Keyed(fields.Nested(StateRatioSchema), required=True)
    weights = fields.List(fields.Nested(WeightSchema), required=True)
    unlinked = fields.List(
        fields.String(), required=True, metadata={"description": "Findings on other hypotheses."}
    )
    conflict_score = fields.Float(required=True)
    sensitivities = fields.List(fields.Nested(SensitivitySchema), required=True)
