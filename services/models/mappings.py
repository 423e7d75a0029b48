"""Each sending system's mapping, kept as data."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import rfc8785
from cachetools import LRUCache
from sqlalchemy import Connection, bindparam, delete, select
from sqlalchemy.exc import IntegrityError

from services.access.roles import Caller
from services.errors import ClashError, InputError, NotFoundError, within
from services.models import library
from services.models.codes import Codes, Entry, ratio_weights
from services.reasoning.findings import read_finding
from services.storage.clock import timestamp
from services.storage.database import Database, Row
from services.storage.paging import Page, page
from services.storage.tables import mappings
from services.vocabulary import plain
from services.wording import quoted

_DESCRIBED = ("name", "sender", "digest", "updated_at", "updated_by")
_SHOWN = [mappings.c[name] for name in _DESCRIBED]
_OF_SENDER = select(mappings.c.digest).filter_by(
    agency=bindparam("agency"), sender=bindparam("sender")
)
_BY_DIGEST: LRUCache[str, Codes] = LRUCache(200)


def put(
    database: Database, caller: Caller, name: str, document: Mapping[str, Any]
) -> tuple[Row, bool]:
    """Store a mapping. Also return whether the name is new."""
    tests, named = document["tests"], {"agency": caller.agency, "name": name}
    values = {
        "sender": document.get("sender", name),
        "tests": tests,
        "digest": hashlib.sha256(rfc8785.dumps(tests)).hexdigest(),
        "updated_at": timestamp(),
        "updated_by": caller.principal,
    }
    with database.read() as connection, within("tests"):
        _check(connection, caller.agency, tests)
    upsert = (
        database.insert(mappings)
        .values(named | values)
        .on_conflict_do_update(index_elements=list(named), set_=values)
    )
    try:
        with database.write() as connection:
            is_new = connection.scalar(select(mappings.c.id).filter_by(**named)) is None
            return connection.execute(upsert.returning(*_SHOWN)).one(), is_new
    except IntegrityError:
        raise ClashError("Another mapping is already for that sender.", "sender") from None


def _check(connection: Connection, agency: str, tests: Sequence[Entry]) -> None:
    """An entry that names its model is checked now; any other, when a result uses it."""
    seen: dict[tuple[str, ...], int] = {}
    for index, entry in enumerate(tests):
        with within(index):
            key = (plain(entry["code"]), entry.get("model", ""), plain(entry.get("exhibit", "")))
            if seen.setdefault(key, index) != index:
                raise InputError(f"Entry {seen[key]} has the same code, model and exhibit.", "code")
            results = entry.get("results", {})
            if len({plain(word) for word in results}) < len(results):
                raise InputError("Two words differ only in letter case or spacing.", "results")
            if "model" in entry:
                _check_against_model(connection, agency, entry)


def _check_against_model(connection: Connection, agency: str, entry: Entry) -> None:
    outline = library.outline_of(
        connection, agency, library.pin(connection, agency, entry["model"])
    )
    with within("node"):
        node = outline.node(entry["node"])
    for word, result in entry.get("results", {}).items():
        with within("results", word):
            read_finding(outline, node.id, result)
    if "ratio_of" in entry:
        with within("ratio_of"):
            ratio_weights(node, entry["ratio_of"], 1)


def find_mapping(connection: Connection, agency: str, sender: str) -> Codes | None:
    wanted = {"agency": agency, "sender": sender}
    digest = connection.scalar(_OF_SENDER, wanted)
    if digest is None or digest in _BY_DIGEST:
        return digest and _BY_DIGEST[digest]
    row = connection.execute(_OF_SENDER.add_columns(mappings.c.tests), wanted).first()
    if row is None:
        return None
    entries: dict[str, list[Entry]] = {}
    for entry in row.tests:
        entries.setdefault(plain(entry["code"]), []).append(entry)
    return _BY_DIGEST.setdefault(row.digest, Codes(row.digest, entries))


def get(database: Database, agency: str, name: str) -> dict[str, Any]:
    with database.read() as connection:
        row = connection.execute(select(mappings).filter_by(agency=agency, name=name)).first()
    if row is None:
        raise _absent(name)
    return {**describe(row), "tests": row.tests}


def remove(database: Database, agency: str, name: str) -> None:
    with database.write() as connection:
        if not connection.execute(delete(mappings).filter_by(agency=agency, name=name)).rowcount:
            raise _absent(name)


def listing(database: Database, agency: str, **paging: Any) -> Page:
    return page(database, select(*_SHOWN).filter_by(agency=agency), mappings.c.id, **paging)


def describe(row: Row) -> dict[str, Any]:
    return {name: getattr(row, name) for name in _DESCRIBED}


def _absent(name: str) -> NotFoundError:
    return NotFoundError(f"There is no mapping {quoted(name)}.")
