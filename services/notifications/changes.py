"""What is worth announcing about a new assessment, and its form as a CloudEvent."""

from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

from services.reasoning.question import Threshold
from services.vocabulary import CHANGE_TYPES

UPDATED, ADVICE_CHANGED, THRESHOLD_CROSSED, CONFLICT_DETECTED, ERASED = CHANGE_TYPES
PING = "ping"
Summary = Mapping[str, Any]
Change = tuple[str, dict[str, Any]]
_IDS = ("case", "version", "previous_version", "head", "subscription")


def changes_between(
    last_with_numbers: Summary | None, previous: Summary | None, current: Summary
) -> list[Change]:
    """A conflict has no numbers, so thresholds are compared with the last assessment that had.

    Version 1 is where a case starts, so it changes nothing. If it was skipped, there is nothing
    to compare with, and whatever stands is announced rather than missed.
    """
    found: list[Change] = [(UPDATED, dict(current))]
    if current["version"] == 1:
        return found
    data = {**current, "previous_version": previous and previous["version"]}
    before, after = previous and previous["advice"], current["advice"]
    if not before or (before["action"], before["test"]) != (after["action"], after["test"]):
        found.append((ADVICE_CHANGED, {**data, "previous_advice": before}))
    if "conflict" in current:
        if (
            not previous
            or previous.get("conflict", {}).get("nodes") != current["conflict"]["nodes"]
        ):
            found.append((CONFLICT_DETECTED, data))
        return found
    data = {**data, "previous_version": last_with_numbers and last_with_numbers["version"]}
    crossings = _crossings(last_with_numbers or {}, current)
    return found + [(THRESHOLD_CROSSED, {**data, **crossing}) for crossing in crossings]


def _crossings(previous: Summary, current: Summary) -> Iterator[dict[str, Any]]:
    known = {
        (each["node"], each["state"]): each["current"] for each in previous.get("thresholds", ())
    }
    for node, posterior in previous.get("posteriors", {}).items():
        known.update({(node, state): probability for state, probability in posterior.items()})
    standings = {
        Threshold(*map(each.get, Threshold._fields)): each for each in current["thresholds"]
    }
    for threshold, standing in standings.items():
        was = known.get((threshold.node, threshold.state))
        if standing["reached"] != (was is not None and was >= threshold.edge):
            yield {
                "threshold": threshold._asdict(),
                "direction": "up" if standing["reached"] else "down",
                "previous_probability": was,
                "probability": standing["current"],
            }


def cloud_event(change: Any, *, ids_only: bool = False) -> dict[str, Any]:
    """`change` has the columns of a row of `changes`."""
    data = change.data
    return {
        "specversion": "1.0",
        "id": change.public_id,
        "source": f"urn:weighbridge:{quote(change.agency, safe='')}",
        "type": change.type,
        "time": change.created_at,
        **({"subject": data["case"]} if "case" in data else {}),
        "datacontenttype": "application/json",
        "data": {name: data[name] for name in _IDS if name in data} if ids_only else data,
    }
