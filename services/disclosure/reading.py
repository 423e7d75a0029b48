"""Opens a bundle, checks that it hangs together, and sets its case up again."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import rfc8785

from schemas.bundles import BundleSchema
from schemas.fields import load
from services.cases.attention import SEVERAL_EXHIBITS, Attention
from services.cases.chain import conceal, entry_hash, free_text_in
from services.cases.event import OPENED, Event
from services.cases.snapshot import Snapshot, snapshot_of
from services.cases.state import CaseState
from services.errors import InputError
from services.formats import json_text
from services.formats.model_files import check_document
from services.formats.text import decode
from services.messages import message
from services.models.library import Pin
from services.reasoning.building import build_model
from services.reasoning.model import Model


class BrokenError(InputError):
    """The bundle is well formed, but is not what its hashes say."""


def read_bundle(content: bytes) -> dict[str, Any]:
    """As it was written: hashes are checked against that, not against what a schema makes of it."""
    bundle: dict[str, Any] = json_text.parse(decode(content))
    load(BundleSchema(), bundle)
    return bundle


def check_chain(bundle: Mapping[str, Any], head: str | None) -> None:
    try:
        _check_links(bundle)
    except rfc8785.CanonicalizationError:
        raise BrokenError("It holds a number that no ledger could have held.") from None
    last = bundle["events"][-1]
    if (last["hash"], last["version"]) != (bundle["head"], bundle["version"]):
        raise BrokenError(
            f"The events end at version {last['version']}, which is not the bundle's head."
        )
    if head is not None and head.strip().lower() != last["hash"]:
        earlier = [
            event["version"] for event in bundle["events"] if event["hash"] == head.strip().lower()
        ]
        raise BrokenError(
            f"That head is version {earlier[0]}; it vouches for none of the later events. "
            "Export that version."
            if earlier
            else "The chain does not end at that head: events were changed, added or cut off."
        )


def _check_links(bundle: Mapping[str, Any]) -> None:
    for digest, document in bundle["models"].items():
        if hashlib.sha256(rfc8785.dumps(document)).hexdigest() != digest:
            raise BrokenError(f"The model {digest[:12]} has been altered.")
    first = bundle["events"][0]
    pin = first["resolved"].get("pin")
    previous = pin.get("digest") if isinstance(pin, dict) and first["type"] == OPENED else None
    for version, event in enumerate(bundle["events"], 1):
        salts = event["salts"]
        if event["version"] != version or event["previous"] != previous:
            raise BrokenError(f"The chain is broken before version {version}.")
        # A salt of any other length could hide the start of the text.
        well_salted = all(re.fullmatch("[0-9a-f]{32}", salt) for salt in salts.values())
        if not well_salted or sorted([*salts, *event["withheld"]]) != sorted(free_text_in(event)):
            raise BrokenError(f"The free text of version {version} has been altered.")
        previous = entry_hash(bundle["agency"], bundle["case"], previous, conceal(event, salts))
        if previous != event["hash"]:
            raise BrokenError(f"Version {version} has been altered.")


def events_of(bundle: Mapping[str, Any]) -> list[Event]:
    """A withheld exhibit is left out: the digests of two that are the same would differ."""
    events = []
    for stored in bundle["events"]:
        event = Event.of(stored)
        if "exhibit" in stored["withheld"]:
            event = event._replace(data={k: v for k, v in event.data.items() if k != "exhibit"})
        events.append(event)
    return events


def model_of(bundle: Mapping[str, Any], pin: Pin) -> Model:
    model = build_model(check_document(bundle["models"][pin.digest]))
    return replace(model, revision=pin.revision)


def heading_of(bundle: Mapping[str, Any]) -> dict[str, Any]:
    return {field: bundle[field] for field in ("case", "version", "head")}


def restore(bundle: Mapping[str, Any]) -> Snapshot:
    """The chain must have been checked."""
    with making_sense():
        state = CaseState(events_of(bundle))
        snapshot = snapshot_of(heading_of(bundle), model_of(bundle, state.pin), state, {})
        if not any("exhibit" in event["withheld"] for event in bundle["events"]):
            return snapshot
        # Only the service could tell these exhibits apart, so its word on them stands.
        claimed = [
            Attention(each["code"], message(each["text"], each["messages"]), each["events"])
            for each in bundle["assessment"].get("attention", ())
        ]
        return snapshot._replace(
            attention=[
                *(each for each in snapshot.attention if each.code != SEVERAL_EXHIBITS),
                *(each for each in claimed if each.code == SEVERAL_EXHIBITS),
            ]
        )


@contextmanager
def making_sense() -> Iterator[None]:
    try:
        yield
    except (
        InputError,
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        AssertionError,
    ) as error:
        # Anyone can build a chain around nonsense; only a trusted head rules that out.
        raise BrokenError(
            f"Its events and models do not make a case ({type(error).__name__}: {error})."
        ) from None
