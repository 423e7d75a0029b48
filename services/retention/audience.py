"""Who can see a case that is about to be erased, and who once could."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from sqlalchemy import Connection, select

from services.cases.folding import SETTING_EVENTS
from services.notifications.erasures import recipients
from services.storage.database import Row
from services.storage.tables import events, readers, reads

# Each list that the case has had, as (when it ended, its principals). The last has not ended, and
# one with no principals admits everybody.
Lists = Sequence[Sequence[Any]]


def lists_of(connection: Connection, case: Row) -> Lists:
    if not case.restricted:
        return [(None, None)]
    updates = select(events.c.recorded_at, events.c.data).where(
        events.c.case_id == case.id, events.c.type.in_(SETTING_EVENTS)
    )
    opening, *later = connection.execute(updates.order_by(events.c.version))
    settings = [opening, *(each for each in later if "restricted_to" in each.data)]
    ended = [(new.recorded_at, old.data.get("restricted_to")) for old, new in pairwise(settings)]
    return [*ended, (None, _listed(connection, case))]


def could_see(lists: Lists, principal: str, *, since: str) -> bool:
    return any(
        (ended is None or ended >= since) and (not listed or principal in listed)
        for ended, listed in lists
    )


def readers_of(connection: Connection, case: Row) -> dict[str, bool]:
    """Of a restricted case: True for those on its list, False for others who have been shown it."""
    if not case.restricted:
        return {}
    logged = select(reads.c.principal).filter_by(agency=case.agency, case_name=case.name)
    shown = recipients(connection, case).union(connection.scalars(logged.distinct()))
    return dict.fromkeys(shown, False) | dict.fromkeys(_listed(connection, case), True)


def _listed(connection: Connection, case: Row) -> list[str]:
    return list(connection.scalars(select(readers.c.principal).filter_by(case_id=case.id)))
