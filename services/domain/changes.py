"""What is worth announcing about a case, as webhooks and the change feed carry it."""

from collections.abc import Iterator
from typing import Annotated, Literal

import msgspec
from msgspec import UNSET, UnsetType

from weighbridge.domain.assessment import (
    Advice,
    Attention,
    Conflict,
    Posteriors,
    Summary,
    ThresholdStatus,
)
from weighbridge.domain.settings import Threshold
from weighbridge.domain.shapes import (
    Between,
    FreeText,
    Line,
    Moment,
    Record,
    Slug,
    about,
    fields_of,
)
from weighbridge.vocabulary import CHANGE_TYPES, ChangeType

ASSESSMENT_UPDATED, ADVICE_CHANGED, THRESHOLD_CROSSED, CONFLICT_DETECTED, ERASED = CHANGE_TYPES
PING: Literal["ping"] = "ping"

ChangeTypes = Annotated[
    list[ChangeType], about("`case.erased` is sent whether or not it is named.")
]
Payload = Literal["full", "ids"]
SubscriptionStatus = Literal["active", "disabled"]


class ChangeData(Record):
    """An ids-only payload has just `case`, `version`, `previous_version` and `head`.

    `case.erased` has just `case`.
    """

    case: str | None = None
    version: int | None = None
    head: str | None = None
    engine: str | None = None
    status: Literal["ok", "conflict", "failed"] | None = None
    posteriors: Posteriors | UnsetType | None = UNSET
    ranking: Annotated[UnsetType | None, about("Only in a failure.")] = UNSET
    advice: Advice | UnsetType | None = UNSET
    attention: list[Attention] | None = None
    thresholds: list[ThresholdStatus] | None = None
    conflict: Conflict | None = None
    error: str | None = None
    previous_version: int | UnsetType | None = UNSET
    previous_advice: Advice | UnsetType | None = UNSET
    threshold: Threshold | None = None
    direction: Literal["up", "down"] | None = None
    probability: float | None = None
    previous_probability: float | UnsetType | None = UNSET
    subscription: Annotated[str | None, about("Only in a ping.")] = None

    def ids_only(self) -> "ChangeData":
        ids = ("case", "version", "previous_version", "head", "subscription")
        return ChangeData(**{name: getattr(self, name) for name in ids})


class Change(Record, kw_only=True):
    """A structured CloudEvent."""

    specversion: Literal["1.0"]
    id: Annotated[str, about("The same on every attempt.")]
    source: str
    type: Literal[ChangeType, "ping"]
    time: Moment
    subject: Annotated[str | None, about("The case's id.")] = None
    datacontenttype: Literal["application/json"]
    data: ChangeData


class Feed(Record):
    items: list[Change]
    cursor: Annotated[str, about("Store it once the items are handled.")]
    next: str


class NewSubscription(Record):
    url: Annotated[FreeText, Between(most=2_000)]
    case: Annotated[Slug | None, about("Default: every case that you may see.")] = None
    types: Annotated[ChangeTypes, Between(1, 20)] = msgspec.field(
        default_factory=lambda: list(CHANGE_TYPES)
    )
    payload: Payload = "full"
    description: Line | None = None


class Subscription(Record):
    id: str
    principal: str
    url: str
    case: str | None
    types: ChangeTypes
    payload: Payload
    description: str | None
    status: SubscriptionStatus
    created_at: Moment
    failing_since: Moment | None
    paused_until: Moment | None
    disabled_at: Moment | None
    disabled_by: Annotated[str | None, about("An admin, so only one may enable it.")]
    disabled_reason: str | None


class CreatedSubscription(Subscription):
    secret: Annotated[str, about("Shown only this once.")]


Notice = tuple[ChangeType, ChangeData]


def changes_between(
    last_with_numbers: Summary | None, previous: Summary | None, current: Summary
) -> list[Notice]:
    """A conflict has no numbers, so thresholds are compared with the last assessment that had.

    Version 1 is where a case starts, so it changes nothing. If it was skipped, there is nothing
    to compare with, and whatever stands is announced rather than missed.
    """
    data = ChangeData(
        **{name: each for name, each in fields_of(current).items() if name != "model"}
    )
    found: list[Notice] = [(ASSESSMENT_UPDATED, data)]
    if current.version == 1:
        return found
    data = data.replace(previous_version=previous and previous.version)
    before, after = previous.advice if previous else None, current.advice
    if not before or (before.action, before.test) != (after.action, after.test):
        found.append((ADVICE_CHANGED, data.replace(previous_advice=before)))
    if current.conflict:
        if not (
            previous and previous.conflict and previous.conflict.nodes == current.conflict.nodes
        ):
            found.append((CONFLICT_DETECTED, data))
        return found
    data = data.replace(previous_version=last_with_numbers and last_with_numbers.version)
    return found + [(THRESHOLD_CROSSED, each) for each in _crossings(last_with_numbers, data)]


def _crossings(previous: Summary | None, data: ChangeData) -> Iterator[ChangeData]:
    known: dict[tuple[str, str], float] = {}
    if previous and data.thresholds:
        known = {(each.node, each.state): each.current for each in previous.thresholds or ()}
        for node, posterior in (previous.posteriors or {}).items():
            known.update({(node, state): chance for state, chance in posterior.items()})
    for status in dict.fromkeys(data.thresholds or ()):
        was = known.get((status.node, status.state))
        if status.reached != (was is not None and was >= status.edge):
            yield data.replace(
                threshold=Threshold(**fields_of(status, Threshold)),
                direction="up" if status.reached else "down",
                previous_probability=was,
                probability=status.current,
            )
