"""Checks every stored chain."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from sqlalchemy import select

from services.cases.chain import conceal, entry_hash
from services.storage.database import Database, Row
from services.storage.tables import cases, events


def broken_cases(database: Database) -> Iterator[tuple[str, str]]:
    """The agency and id of each case whose events do not lead to its head."""
    query = (
        select(events, cases.c.agency, cases.c.name, cases.c.head)
        .outerjoin_from(cases, events)
        .order_by(cases.c.id, events.c.version)
        .execution_options(yield_per=1_000)
    )
    with database.frozen() as connection:
        rows = connection.execute(query)
        for (agency, name, head), chain in groupby(rows, lambda r: (r.agency, r.name, r.head)):
            if _end_of(chain) != head:
                yield agency, name


def _end_of(chain: Iterable[Row]) -> str | None:
    head = None
    for row in chain:
        if row.version is None:
            return None
        previous = head or row.resolved.get("pin", {}).get("digest")
        try:
            head = entry_hash(row.agency, row.name, previous, conceal(row._mapping, row.salts))
        except KeyError:  # A text that has a salt is missing.
            return None
    return head
