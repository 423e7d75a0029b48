"""Webhook subscriptions and their deliveries."""

from typing import Annotated

from flask import url_for

from weighbridge.api.auth import runtime
from weighbridge.api.context import caller, callers_case
from weighbridge.api.responses import Reply, paged
from weighbridge.api.routes import Routes
from weighbridge.domain.changes import CreatedSubscription, NewSubscription, Subscription
from weighbridge.domain.roles import Right
from weighbridge.domain.shapes import Moment, Page, Record, about, fields_of
from weighbridge.schemas.requests import (
    DeliveryFilter,
    Paging,
    Replay,
    Rotation,
    SubscriptionChange,
    SubscriptionFilter,
)
from weighbridge.service.webhook_addresses import check_url
from weighbridge.storage import deliveries, subscriptions
from weighbridge.storage.deliveries import Delivery, DeliveryRecord, LoggedAttempt
from weighbridge.storage.feed import DELIVERIES
from weighbridge.storage.subscriptions import SubscriptionRecord

routes = Routes("subscriptions", __doc__, "/v1/subscriptions")

_ONE = "/<slug:subscription>"
_DELIVERY = f"{_ONE}/deliveries/<slug:delivery>"
_Pause = Annotated[
    Moment | None, about("The receiver asked for a rest, so nothing is sent until then.")
]


class Secret(Record):
    secret: Annotated[str, about("Shown only this once.")]


class Ping(Record):
    id: str
    paused_until: _Pause = None


class Queued(Record):
    queued: int
    paused_until: _Pause = None


def _find(subscription: str, *, to_steer: bool = False) -> SubscriptionRecord:
    return subscriptions.find(runtime().database, caller(), subscription, to_steer=to_steer)


def _find_delivery(subscription: SubscriptionRecord, delivery: str) -> DeliveryRecord:
    return deliveries.find(runtime().database, caller(), subscription, delivery)


def _wake_the_courier(subscription: SubscriptionRecord) -> str | None:
    """Return the time until which it will leave this subscription alone, if any."""
    runtime().announcements.announce(DELIVERIES)
    return subscription.described().paused_until


@routes.call("POST ", Right.READ, status=201)
def subscribe(body: NewSubscription) -> Reply[CreatedSubscription]:
    """Have changes to one case, or to all of them, sent to a URL."""
    case_id = callers_case(body.case).id if body.case else None
    check_url(body.url, runtime().configuration.webhook_allow)
    made = subscriptions.create(runtime().database, caller(), case_id, body)
    location = url_for(".get_subscription", subscription=made.public_id)
    return Reply(CreatedSubscription(**fields_of(made.described()), secret=made.secret), location)


@routes.call("GET ", Right.READ)
def list_subscriptions(query: SubscriptionFilter) -> Page[Subscription]:
    """List your subscriptions; for an admin, the agency's."""
    found, cursor = subscriptions.listing(runtime().database, caller(), query)
    return paged((each.described() for each in found), cursor)


@routes.call(f"GET {_ONE}", Right.READ)
def get_subscription(subscription: str) -> Subscription:
    """Get a subscription, and whether it is failing or disabled."""
    return _find(subscription).described()


@routes.call(f"PATCH {_ONE}", Right.READ)
def change_subscription(subscription: str, body: SubscriptionChange) -> Subscription:
    """Change, disable or enable a subscription."""
    if body.url is not None:
        _find(subscription, to_steer=True)
        check_url(body.url, runtime().configuration.webhook_allow)
    return subscriptions.change(runtime().database, caller(), subscription, body).described()


@routes.call(f"DELETE {_ONE}", Right.READ)
def unsubscribe(subscription: str) -> None:
    """Delete a subscription and its log."""
    subscriptions.remove(runtime().database, _find(subscription))


@routes.call(f"POST {_ONE}/secret", Right.READ, status=201)
def rotate_secret(subscription: str, body: Rotation) -> Secret:
    """Make a new secret. During the overlap, deliveries carry a signature for each."""
    own = _find(subscription, to_steer=True)
    return Secret(subscriptions.rotate_secret(runtime().database, own, body.overlap))


@routes.call(f"POST {_ONE}/ping", Right.READ, status=202)
def ping(subscription: str) -> Reply[Ping]:
    """Send a signed event of the type `ping`. `Location` has its delivery."""
    own = _find(subscription, to_steer=True)
    delivery = deliveries.ping(runtime().database, own)
    location = url_for(".get_delivery", subscription=subscription, delivery=delivery)
    return Reply(Ping(delivery, _wake_the_courier(own)), location)


@routes.call(f"POST {_ONE}/replay", Right.READ, status=202)
def replay_range(subscription: str, body: Replay) -> Queued:
    """Send every change of a period that has not been delivered, with its first id."""
    own = _find(subscription, to_steer=True)
    return Queued(deliveries.replay_range(runtime().database, own, body), _wake_the_courier(own))


@routes.call(f"GET {_ONE}/deliveries", Right.READ)
def list_deliveries(subscription: str, query: DeliveryFilter) -> Page[Delivery]:
    """List deliveries, newest first."""
    found, cursor = deliveries.listing(runtime().database, caller(), _find(subscription), query)
    return paged((each.described() for each in found), cursor)


@routes.call(f"GET {_DELIVERY}", Right.READ)
def get_delivery(subscription: str, delivery: str) -> Delivery:
    """Get a delivery by its `webhook-id`."""
    return _find_delivery(_find(subscription), delivery).described()


@routes.call(f"GET {_DELIVERY}/attempts", Right.READ)
def list_attempts(subscription: str, delivery: str, query: Paging) -> Page[LoggedAttempt]:
    """List a delivery's attempts, oldest first."""
    found = _find_delivery(_find(subscription), delivery)
    return paged(*deliveries.attempt_log(runtime().database, found, query))


@routes.call(f"POST {_DELIVERY}/replay", Right.READ, status=202)
def replay_delivery(subscription: str, delivery: str) -> Queued:
    """Send one delivery again, now."""
    own = _find(subscription, to_steer=True)
    queued = deliveries.replay_one(runtime().database, own, _find_delivery(own, delivery))
    return Queued(queued, _wake_the_courier(own))
