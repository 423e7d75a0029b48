"""Webhook subscriptions and their deliveries."""

from typing import Any

from flask import Response, url_for

from schemas.listings import DeliveryFilterSchema, PagingSchema, SubscriptionFilterSchema, page_of
from schemas.subscriptions import (
    AttemptSchema,
    CreatedSubscriptionSchema,
    DeliverySchema,
    NewSubscriptionSchema,
    PingSchema,
    QueuedSchema,
    ReplaySchema,
    RotationSchema,
    SecretSchema,
    SubscriptionChangeSchema,
    SubscriptionSchema,
)
from services.access.roles import Right
from services.api import answers
from services.api.auth import needs
from services.api.cases import callers_case
from services.api.context import caller, runtime
from services.api.parsing import Blueprint
from services.notifications import deliveries, subscriptions
from services.storage.database import Row

blueprint = Blueprint(
    "subscriptions", __name__, url_prefix="/v1/subscriptions", description=__doc__
)
_ONE = "/<slug:subscription>"
_DELIVERY = f"{_ONE}/deliveries/<slug:delivery>"


def _find(subscription: str, *, to_steer: bool = False) -> Row:
    return subscriptions.find(runtime().database, caller(), subscription, to_steer=to_steer)


def _find_delivery(subscription: Row, delivery: str) -> Row:
    return deliveries.find(runtime().database, caller(), subscription, delivery)


def _queued(subscription: Row, answer: dict[str, Any], **headers: str) -> Response:
    until = subscriptions.paused_until(subscription)
    return answers.json(answer | ({"paused_until": until} if until else {}), 202, **headers)


@blueprint.route("", methods=["POST"])
@needs(Right.READ)
@blueprint.arguments(NewSubscriptionSchema)
@blueprint.response(201, CreatedSubscriptionSchema)
def subscribe(data: dict[str, Any]) -> Response:
    """Have changes to one case, or to all of them, sent to a URL."""
    case_id = callers_case(data.pop("case")).id if "case" in data else None
    row = subscriptions.create(runtime(), caller(), case_id, data)
    location = url_for(".get_subscription", subscription=row.public_id)
    return answers.json(
        {**subscriptions.describe(row), "secret": row.secret}, 201, Location=location
    )


@blueprint.route("")
@needs(Right.READ)
@blueprint.arguments(SubscriptionFilterSchema, location="query")
@blueprint.response(200, page_of(SubscriptionSchema))
def list_subscriptions(query: dict[str, Any]) -> Response:
    """List your subscriptions; for an admin, the agency's."""
    return answers.listing(
        subscriptions.listing(runtime().database, caller(), **query), subscriptions.describe
    )


@blueprint.route(_ONE)
@needs(Right.READ)
@blueprint.response(200, SubscriptionSchema)
def get_subscription(subscription: str) -> Response:
    """Get a subscription, and whether it is failing or disabled."""
    return answers.json(subscriptions.describe(_find(subscription)))


@blueprint.route(_ONE, methods=["PATCH"])
@needs(Right.READ)
@blueprint.arguments(SubscriptionChangeSchema, required=False)
@blueprint.response(200, SubscriptionSchema)
def change_subscription(data: dict[str, Any], subscription: str) -> Response:
    """Change, disable or enable a subscription."""
    return answers.json(
        subscriptions.describe(subscriptions.change(runtime(), caller(), subscription, data))
    )


@blueprint.route(_ONE, methods=["DELETE"])
@needs(Right.READ)
@blueprint.response(204)
def unsubscribe(subscription: str) -> Response:
    """Delete a subscription and its log."""
    subscriptions.remove(runtime().database, _find(subscription))
    return Response(status=204)


@blueprint.route(f"{_ONE}/secret", methods=["POST"])
@needs(Right.READ)
@blueprint.arguments(RotationSchema, required=False)
@blueprint.response(201, SecretSchema)
def rotate_secret(data: dict[str, Any], subscription: str) -> Response:
    """Make a new secret. During the overlap, deliveries carry a signature for each."""
    row = _find(subscription, to_steer=True)
    return answers.json(
        {"secret": subscriptions.rotate_secret(runtime().database, row, **data)}, 201
    )


@blueprint.route(f"{_ONE}/ping", methods=["POST"])
@needs(Right.READ)
@blueprint.response(202, PingSchema, description="Queued. `Location` has the delivery.")
def ping(subscription: str) -> Response:
    """Send a signed event of the type `ping`."""
    row = _find(subscription, to_steer=True)
    delivery = deliveries.ping(runtime(), row)
    location = url_for(".get_delivery", subscription=subscription, delivery=delivery)
    return _queued(row, {"id": delivery}, Location=location)


@blueprint.route(f"{_ONE}/replay", methods=["POST"])
@needs(Right.READ)
@blueprint.arguments(ReplaySchema)
@blueprint.response(202, QueuedSchema)
def replay_range(data: dict[str, Any], subscription: str) -> Response:
    """Send every change of a period that has not been delivered, with its first id."""
    row = _find(subscription, to_steer=True)
    return _queued(row, {"queued": deliveries.replay_range(runtime(), row, **data)})


@blueprint.route(f"{_ONE}/deliveries")
@needs(Right.READ)
@blueprint.arguments(DeliveryFilterSchema, location="query")
@blueprint.response(200, page_of(DeliverySchema))
def list_deliveries(query: dict[str, Any], subscription: str) -> Response:
    """List deliveries, newest first."""
    page = deliveries.listing(runtime().database, caller(), _find(subscription), **query)
    return answers.listing(page, deliveries.describe)


@blueprint.route(_DELIVERY)
@needs(Right.READ)
@blueprint.response(200, DeliverySchema)
def get_delivery(subscription: str, delivery: str) -> Response:
    """Get a delivery by its `webhook-id`."""
    return answers.json(deliveries.describe(_find_delivery(_find(subscription), delivery)))


@blueprint.route(f"{_DELIVERY}/attempts")
@needs(Right.READ)
@blueprint.arguments(PagingSchema, location="query")
@blueprint.response(200, page_of(AttemptSchema))
def list_attempts(query: dict[str, Any], subscription: str, delivery: str) -> Response:
    """List a delivery's attempts, oldest first."""
    row = _find_delivery(_find(subscription), delivery)
    return answers.listing(
        deliveries.attempt_log(runtime().database, row, **query), deliveries.describe_attempt
    )


@blueprint.route(f"{_DELIVERY}/replay", methods=["POST"])
@needs(Right.READ)
@blueprint.response(202, QueuedSchema)
def replay_delivery(subscription: str, delivery: str) -> Response:
    """Send one delivery again, now."""
    row = _find(subscription, to_steer=True)
    queued = deliveries.replay_one(runtime(), row, _find_delivery(row, delivery))
    return _queued(row, {"queued": queued})
