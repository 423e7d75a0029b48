"""The questions that can be put to a case.

A question has a query, an answer, and a function in `analysis.answers`. From its entry here come
its API call, its job, its OpenAPI schemas, and the checks that the command and Python make.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Generic, Literal, TypeVar, cast

from weighbridge.domain.assessment import Assessment, CaseAnswer, NodeBeliefs
from weighbridge.domain.explanation import Explanation
from weighbridge.domain.plans import Batch, Plan, TestSequence
from weighbridge.domain.reviews import Audit
from weighbridge.domain.shapes import Amount, Between, Name, Record, Slug, about
from weighbridge.domain.snapshot import WhatIf

# Long work reports the share of itself that is done. The callback may raise, to cancel it.
Progress = Callable[[float], None]


def unwatched(done: float) -> None:
    pass


Query = TypeVar("Query", bound=WhatIf)
Found = TypeVar("Found", bound=CaseAnswer)


@dataclass(frozen=True)
class Operation(Generic[Query, Found]):
    """`name` is what the read log calls it, and `call` is its `operationId`.

    `own` has the fields of its query that are named like a setting, but do not replace it.
    """

    name: str
    call: str
    path: str
    query: type[Query]
    answer: type[Found]
    summary: str
    is_long: bool = False
    own: tuple[str, ...] = ()

    def what_if(self, query: Query) -> WhatIf:
        names = WhatIf.__annotations__
        return cast(WhatIf, {k: v for k, v in query.items() if k in names and k not in self.own})


class SequenceQuery(WhatIf, total=False):
    assume: Annotated[Literal["positive", "negative"], about("Default: positive.")]


class PlanQuery(WhatIf, total=False):
    budget: Annotated[Amount | None, about("For this plan. Default: what the case has left.")]


LARGEST_BATCH = 60


class BatchQuery(PlanQuery, total=False):
    size: Annotated[int, Between(1, LARGEST_BATCH), about("The most tests to send.")]


ENTRIES = 5


class ExplanationQuery(WhatIf, total=False):
    entries: Annotated[int, Between(0, 100), about(f"How many sensitivities. Default: {ENTRIES}.")]


class TriageQuery(Record):
    capacity: Amount
    model: Annotated[Slug | None, about("Only the cases on this model.")] = None
    tests: Annotated[list[Name] | None, about("What this lab can do. Default: all.")] = None


ASSESS = Operation(
    "assess",
    "ask_what_if",
    "what-if",
    WhatIf,
    Assessment,
    "Assess the case with other findings or settings. Nothing is stored.",
)
BELIEFS = Operation(
    "beliefs",
    "ask_beliefs",
    "beliefs",
    WhatIf,
    NodeBeliefs,
    "Get the probabilities of every node, given the findings.",
)
AUDIT = Operation(
    "audit",
    "ask_audit",
    "audit",
    WhatIf,
    Audit,
    "Audit a framework's case for tunnel vision, with other findings or settings.",
)
SEQUENCE = Operation(
    "sequence",
    "plan_sequence",
    "sequence",
    SequenceQuery,
    TestSequence,
    "Get the order of tests if every result is as assumed.",
    is_long=True,
)
PLAN = Operation(
    "plan",
    "plan_tree",
    "plan",
    PlanQuery,
    Plan,
    "Get the decision tree with the greatest expected gain, for a budget and a deadline.",
    is_long=True,
    own=("budget",),
)
BATCH = Operation(
    "batch",
    "plan_batch",
    "batch",
    BatchQuery,
    Batch,
    "Get the best tests to send together.",
    is_long=True,
    own=("budget",),
)
EXPLAIN = Operation(
    "explain",
    "explain",
    "explanation",
    ExplanationQuery,
    Explanation,
    "Get the likelihood ratio, each finding's weight, the conflict score and sensitivities.",
    is_long=True,
)
OPERATIONS: Mapping[str, Operation[Any, Any]] = {
    each.name: each for each in list(globals().values()) if isinstance(each, Operation)
}
