"""Each sending system's mapping, kept as data."""

from cachetools import LRUCache
from sqlalchemy import Connection, bindparam, delete, select
from sqlalchemy.exc import IntegrityError

from weighbridge.domain.codes import Codes, MappedTest, check_mapping
from weighbridge.domain.documents import digest_of
from weighbridge.domain.events import timestamp
from weighbridge.domain.outline import Outline
from weighbridge.domain.roles import Caller
from weighbridge.domain.shapes import Moment, Record, to_document
from weighbridge.errors import ClashError, NotFoundError
from weighbridge.schemas.requests import NewMapping, Paging
from weighbridge.storage import models
from weighbridge.storage.database import Database, Slice, first, one, page
from weighbridge.storage.tables import mappings
from weighbridge.wording import quoted


class MappingSummary(Record):
    name: str
    sender: str
    digest: str
    updated_at: Moment
    updated_by: str


class StoredMapping(MappingSummary):
    tests: list[MappedTest]


_SHOWN = [mappings.c[name] for name in MappingSummary.__struct_fields__]

_OF_SENDER = select(mappings.c.digest).filter_by(
    agency=bindparam("agency"), sender=bindparam("sender")
)
_BY_DIGEST: LRUCache[str, Codes] = LRUCache(200)


def put(
    database: Database, caller: Caller, name: str, new: NewMapping
) -> tuple[MappingSummary, bool]:
    """Store a mapping. Also return whether the name is new."""
    named, tests = {"agency": caller.agency, "name": name}, to_document(new.tests)
    values = {
        "sender": new.sender or name,
        "tests": tests,
        "digest": digest_of(tests),
        "updated_at": timestamp(),
        "updated_by": caller.principal,
    }
    with database.read() as connection:

        def outline_of(model: str) -> Outline:
            return models.outline_of(
                connection, caller.agency, models.pin(connection, caller.agency, model)
            )

        check_mapping(new.tests, outline_of)
    upsert = (
        database.insert(mappings)
        .values(named | values)
        .on_conflict_do_update(index_elements=list(named), set_=values)
    )
    try:
        with database.write() as connection:
            is_new = connection.scalar(select(mappings.c.id).filter_by(**named)) is None
            return one(connection, upsert.returning(*_SHOWN), MappingSummary), is_new
    except IntegrityError:
        raise ClashError("Another mapping is already for that sender.", "sender") from None


def find_mapping(connection: Connection, agency: str, sender: str) -> Codes | None:
    digest = connection.scalar(_OF_SENDER, {"agency": agency, "sender": sender})
    if digest is None or digest in _BY_DIGEST:
        return digest and _BY_DIGEST[digest]
    found = first(
        connection, select(mappings).filter_by(agency=agency, sender=sender), StoredMapping
    )
    return _BY_DIGEST.setdefault(found.digest, Codes(found.digest, found.tests)) if found else None


def get(database: Database, agency: str, name: str) -> StoredMapping:
    with database.read() as connection:
        found = first(
            connection, select(mappings).filter_by(agency=agency, name=name), StoredMapping
        )
    if found is None:
        raise _absent(name)
    return found


def remove(database: Database, agency: str, name: str) -> None:
    with database.write() as connection:
        if not connection.execute(delete(mappings).filter_by(agency=agency, name=name)).rowcount:
            raise _absent(name)


def listing(database: Database, agency: str, paging: Paging) -> Slice[MappingSummary]:
    return page(
        database, select(*_SHOWN).filter_by(agency=agency), MappingSummary, mappings.c.id, paging
    )


def _absent(name: str) -> NotFoundError:
    return NotFoundError(f"There is no mapping {quoted(name)}.")
