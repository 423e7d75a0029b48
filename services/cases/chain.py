"""The hash chain. Free text enters it only as salted digests, so it can be withheld or erased."""

import hashlib
import secrets
from typing import Any

import rfc8785

from services.cases.event import Event

FREE_TEXT = ("exhibit", "note", "reason", "reference", "title")


def seal(agency: str, case: str, previous: str, event: Event) -> dict[str, Any]:
    """The `previous`, `salts` and `hash` of an event that follows the hash `previous`."""
    salts: dict[str, str] = {}

    def conceal(field: str, text: str | None) -> str | None:
        if text is None:
            return None
        salts[field] = secrets.token_hex(16)
        return hashlib.sha256(f"{salts[field]}{text}".encode()).hexdigest()

    entry = {
        **event._asdict(),
        "agency": agency,
        "case": case,
        "previous": previous,
        "performed_by": conceal("performed_by", event.performed_by),
        "data": {
            field: conceal(field, value) if field in FREE_TEXT else value
            for field, value in event.data.items()
        },
    }
    digest = hashlib.sha256(rfc8785.dumps(entry)).hexdigest()
    return {"previous": previous, "salts": salts, "hash": digest}
