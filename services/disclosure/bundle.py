"""Opens a bundle, checks that it hangs together, and sets its case up again."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import msgspec
import rfc8785

from weighbridge.authoring.compiler import build_model
from weighbridge.domain.assessment import Attention
from weighbridge.domain.bundles import FORMAT_VERSION, Bundle
from weighbridge.domain.case import CaseState
from weighbridge.domain.documents import Pin, digest_of
from weighbridge.domain.events import OPENED, Event
from weighbridge.domain.model import CompiledModel
from weighbridge.domain.snapshot import SEVERAL_EXHIBITS, Position, Snapshot
from weighbridge.errors import InputError
from weighbridge.formats.model_files import check_document
from weighbridge.formats.text import decode, parse_json
from weighbridge.messages import message


class BrokenError(InputError):
    """The bundle is well formed, but is not what its hashes say."""


def read_bundle(content: bytes) -> Bundle:
    document = parse_json(decode(content))
    if isinstance(document, dict) and document.get("format_version", 1) != FORMAT_VERSION:
        raise InputError("A newer Weighbridge made this bundle.", "format_version")
    try:
        return msgspec.convert(document, Bundle)
    except msgspec.ValidationError as error:
        raise InputError(f"This is not a whole bundle. {error}.") from None


def check_chain(bundle: Bundle, head: str | None) -> None:
    try:
        _check_links(bundle)
    except rfc8785.CanonicalizationError:
        raise BrokenError("It holds a number that no ledger could have held.") from None
    last = bundle.events[-1]
    if (last.hash, last.version) != (bundle.head, bundle.version):
        raise BrokenError(
            f"The events end at version {last.version}, which is not the bundle's head."
        )
    if head is not None and head.strip().lower() != last.hash:
        earlier = [event.version for event in bundle.events if event.hash == head.strip().lower()]
        raise BrokenError(
            f"That head is version {earlier[0]}; it vouches for none of the later events. "
            "Export that version."
            if earlier
            else "The chain does not end at that head: events were changed, added or cut off."
        )


def _check_links(bundle: Bundle) -> None:
    for digest, document in bundle.models.items():
        if digest_of(document) != digest:
            raise BrokenError(f"The model {digest[:12]} has been altered.")
    pin = bundle.events[0].resolved.get("pin")
    is_opening = isinstance(pin, dict) and bundle.events[0].type == OPENED
    previous = pin.get("digest") if pin and is_opening else None
    for version, event in enumerate(bundle.events, 1):
        if event.version != version or event.previous != previous:
            raise BrokenError(f"The chain is broken before version {version}.")
        # A salt of any other length could hide the start of the text.
        well_salted = all(re.fullmatch("[0-9a-f]{32}", salt) for salt in event.salts.values())
        if not well_salted or sorted([*event.salts, *event.withheld]) != sorted(event.free_text):
            raise BrokenError(f"The free text of version {version} has been altered.")
        previous = event.true_hash(bundle.agency, bundle.case)
        if previous != event.hash:
            raise BrokenError(f"Version {version} has been altered.")


def events_of(bundle: Bundle) -> list[Event]:
    """A withheld exhibit is left out: the digests of two that are the same would differ."""
    return [
        Event.of(each).replace(data={k: v for k, v in each.data.items() if k != "exhibit"})
        if "exhibit" in each.withheld
        else Event.of(each)
        for each in bundle.events
    ]


def model_of(bundle: Bundle, pin: Pin) -> CompiledModel:
    return replace(build_model(check_document(bundle.models[pin.digest])), revision=pin.revision)


def snapshot_of(bundle: Bundle, state: CaseState) -> Snapshot:
    position = Position(bundle.case, bundle.version, bundle.head)
    return Snapshot(model_of(bundle, state.pin), state, position)


def restore_case(bundle: Bundle) -> Snapshot:
    """The chain must have been checked."""
    with making_sense():
        case = snapshot_of(bundle, CaseState(events_of(bundle)))
        _ = case.question, case.findings, case.attention  # Any nonsense must show here.
        if any("exhibit" in event.withheld for event in bundle.events):
            # Only the service could tell these exhibits apart, so its word on them stands.
            claimed = msgspec.convert(bundle.assessment.get("attention", []), list[Attention])
            case.attention = [
                *(each for each in case.attention if each.code != SEVERAL_EXHIBITS),
                *(
                    each.replace(text=message(each.text, each.messages))
                    for each in claimed
                    if each.code == SEVERAL_EXHIBITS
                ),
            ]
        return case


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
