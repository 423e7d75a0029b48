"""What the service's calls take, apart from the domain's own events, settings and queries."""

from datetime import datetime
from typing import Annotated, Literal

from weighbridge.domain.changes import ChangeTypes, Payload, SubscriptionStatus
from weighbridge.domain.codes import MappedTest
from weighbridge.domain.documents import Bindings
from weighbridge.domain.events import SentType
from weighbridge.domain.shapes import (
    LARGEST_INTEGER,
    Between,
    Count,
    Document,
    Form,
    FreeText,
    Line,
    Matching,
    Name,
    Phrase,
    Record,
    Slug,
    about,
)
from weighbridge.domain.views import StandingStatus
from weighbridge.vocabulary import FREE_TEXT, Action, CaseStatus, ExportFormat, ModelFormat, Role

Search = Annotated[Phrase | None, about("Part of a name, in any letter case.")]
_Conflicts = Annotated[list[Name], about("The ids of the `conflicts` to settle this way.")]
_Reason = Annotated[
    str,
    Between(most=1_000),
    Matching(r"^\s*[^\s\x00][^\x00]*$", "Give a reason."),
    about("Such as an order's number."),
]


class Paging(Record):
    limit: Annotated[int, Between(1, 1_000)] = 100
    after: Annotated[
        int | None, Between(0, 2**53), about("Where the page starts. Follow `next` instead.")
    ] = None


class ModelFilter(Paging):
    q: Search = None


class CaseFilter(Paging):
    q: Annotated[Phrase | None, about("Part of the id, title or reference.")] = None
    status: CaseStatus | None = None
    model: Slug | None = None
    reference: Phrase | None = None
    ids: Annotated[list[Slug], Between(most=100), Form.COMMAS, about("Only these cases.")] = []
    assessment: Annotated[
        StandingStatus | None, about("A page may then be short, and still have a `next`.")
    ] = None
    advice: Annotated[Action | None, about("Pages are as for `assessment`.")] = None


class EventFilter(Paging):
    type: Literal["case.opened", "case.reassessed", SentType] | None = None
    sender: Name | None = None


class KeyFilter(Paging):
    q: Annotated[Phrase | None, about("Part of the principal, the id or the role.")] = None
    status: Literal["active", "revoked"] | None = None


class SubscriptionFilter(Paging):
    status: SubscriptionStatus | None = None


DeliveryStatus = Literal["pending", "delivered", "failed", "withheld"]


class DeliveryFilter(Paging):
    status: DeliveryStatus | None = None


class ReadFilter(Paging):
    case: Slug | None = None
    principal: Name | None = None


class PeopleFilter(Record):
    q: Annotated[Phrase, about("Part of the principal or the name.")] = ""
    principal: Annotated[list[Name], Between(most=50), Form.REPEATED] = []


class Poll(Record):
    min_version: Annotated[
        int | None, Between(0, LARGEST_INTEGER), about("Default: the case's current version.")
    ] = None


class FeedQuery(Record):
    after: Annotated[
        str,
        Matching(r"^(latest|[0-9]{1,18})$(?!\n)", "Give a cursor, or `latest`."),
        about("A cursor, or `latest` to skip the past. Default: the start."),
    ] = "0"
    limit: Annotated[int, Between(1, 1_000)] = 100
    types: Annotated[ChangeTypes, Form.COMMAS] = []


_Withheld = Annotated[
    str,
    Matching(
        rf"^([1-9][0-9]*:)?({'|'.join(FREE_TEXT)})$(?!\n)",
        f"Name one of {', '.join(FREE_TEXT)}; or one event's, like 7:note.",
    ),
]


class BundleQuery(Record):
    version: Count | None = None
    # Reading only the first of a repeated parameter would disclose the others.
    withhold: Annotated[list[_Withheld], Form.COMMAS, Form.REPEATED] = []


class ReportQuery(BundleQuery):
    propositions: Annotated[
        list[str],
        Form.REPEATED,
        about("`A,B` for two states; or the parameter twice, each with one proposition's states."),
    ] = []


class UploadOptions(Record):
    format: ModelFormat = "json"
    illustrative: Annotated[
        bool | None, about("Overrides the file. A model is illustrative unless it says not.")
    ] = None
    base_revision: Annotated[
        Count | None, about("What the file was edited from. Default: what it says it was.")
    ] = None
    replaces: Annotated[
        int | None,
        Between(0, LARGEST_INTEGER),
        about("Replace this revision whole, if it is the current one. 0: none."),
    ] = None
    strict: Annotated[bool, about("Refuse a file of another kind, or with no base.")] = False
    keep_yours: Annotated[_Conflicts, Form.COMMAS] = []
    keep_current: Annotated[_Conflicts, Form.COMMAS] = []
    message: Line | None = None


class Edit(Record):
    base_revision: Count
    changes: Annotated[
        Document, Form.PATCH, about("A JSON Merge Patch on the document, its lists keyed by id.")
    ]
    keep_yours: _Conflicts = []
    keep_current: _Conflicts = []
    message: Line | None = None


class StoredModule(Record):
    model: Slug
    revision: Count | None = None
    for_each: Bindings | None = None


class Merge(Record):
    modules: Annotated[list[StoredModule], Between(1, 50)]
    prefer_first: Annotated[bool, about("Settle a disagreement for the earlier module.")] = False
    message: Line | None = None


class CheckQuery(Record):
    hypothesis: Annotated[Name | None, about("Default: the model's.")] = None


class DiffQuery(Record):
    against: Annotated[Count | None, about("Default: the revision before.")] = None


class ExportQuery(Record):
    format: ExportFormat
    revision: Count | None = None
    as_network: Annotated[bool, about("Write a framework as an ordinary network.")] = False


class Derivation(Record):
    revision: Count | None = None
    hypotheses: Annotated[list[Name] | None, Between(1, 100)] = None
    indicators: list[Name] | None = None


class ComparisonQuery(Record):
    framework: Slug
    revision: Count | None = None
    framework_revision: Count | None = None


class NewMapping(Record):
    tests: Annotated[list[MappedTest], Between(1)]
    sender: Annotated[Name | None, about("A principal or a source. Default: its name.")] = None


class NewKey(Record):
    role: Role
    principal: Annotated[Name | None, about("Reuse it to replace a key. Default: new.")] = None


class Revocation(Record):
    keep_an_admin: Annotated[bool, about("Refuse if it is the last admin key.")] = False


class NewHold(Record):
    reason: _Reason


class Erasure(Record):
    reason: _Reason
    seen_version: Annotated[Count | None, about("It is refused if the case has changed.")] = None


class RetentionPeriod(Record):
    closed_days: Annotated[
        int | None,
        Between(1, 100_000),
        about("How long a closed case is kept after its last event."),
    ]


class SubscriptionChange(Record):
    url: Annotated[FreeText | None, Between(most=2_000)] = None
    types: Annotated[ChangeTypes | None, Between(1, 20)] = None
    payload: Payload | None = None
    description: Line | None = None
    status: SubscriptionStatus | None = None


class Rotation(Record):
    overlap: Annotated[
        int, Between(0, 30 * 24 * 3600), about("For how many seconds earlier secrets also sign.")
    ] = 24 * 3600


class Replay(Record):
    since: datetime
    until: datetime | None = None
    delivered_too: bool = False
