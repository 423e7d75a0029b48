"""The hash chain. Free text enters it only as salted digests, so it can be withheld or erased."""

import hashlib
import secrets
from collections.abc import Mapping
from typing import Any

import rfc8785

from services.cases.event import Event
from services.vocabulary import FREE_TEXT


def free_text_in(event: Mapping[str, Any]) -> dict[str, str]:
    fields = {**event["data"], "performed_by": event["performed_by"]}
    return {field: fields[field] for field in FREE_TEXT if fields.get(field) is not None}


def conceal(event: Mapping[str, Any], salts: Mapping[str, str]) -> dict[str, Any]:
    """The event with a digest in place of each text that has a salt."""
    texts = free_text_in(event)
    digests = {
        field: hashlib.sha256(f"{salt}{texts[field]}".encode()).hexdigest()
        for field, salt in salts.items()
    }
    performed_by = digests.pop("performed_by", event["performed_by"])
    return {**event, "performed_by": performed_by, "data": {**event["data"], **digests}}


def entry_hash(agency: str, case: str, previous: str | None, concealed: Mapping[str, Any]) -> str:
    entry = {field: concealed[field] for field in Event._fields}
    return hashlib.sha256(
        rfc8785.dumps({**entry, "agency": agency, "case": case, "previous": previous})
    ).hexdigest()


def seal(agency: str, case: str, previous: str, event: Event) -> dict[str, Any]:
    """The `previous`, `salts` and `hash` of an event that follows the hash `previous`."""
    salts = {field: secrets.token_hex(16) for field in free_text_in(event._asdict())}
    digest = entry_hash(agency, case, previous, conceal(event._asdict(), salts))
    return {"previous": previous, "salts": salts, "hash": digest}
