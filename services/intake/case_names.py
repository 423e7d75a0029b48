"""Finds the case that a row of a file is for, by its id or its reference."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, select

from services.access.roles import Caller
from services.access.visibility import visible_to
from services.errors import InputError
from services.storage.tables import cases
from services.vocabulary import plain
from services.wording import listed, quoted

_IN_ONE_QUERY = 500


class _Candidate(NamedTuple):
    name: str
    reference: str | None
    is_visible: bool


class CaseNames:
    """Restricted cases are looked at too: a row for one must never land on its namesake."""

    def __init__(
        self, connection: Connection, caller: Caller, texts: Iterable[str], *, by_id: bool
    ) -> None:
        self._by_id, self._candidates = by_id, dict[str, set[_Candidate]]()
        keys, shown = sorted(set(map(plain, texts))), visible_to(caller.principal)
        for column in (cases.c.plain_name, *[cases.c.plain_reference] * (not by_id)):
            query = select(column, cases.c.name, cases.c.reference, shown)
            for start in range(0, len(keys), _IN_ONE_QUERY):
                some = (cases.c.agency == caller.agency, column.in_(keys[start:][:_IN_ONE_QUERY]))
                for key, name, reference, is_visible in connection.execute(query.where(*some)):
                    case = _Candidate(name, reference, bool(is_visible))
                    self._candidates.setdefault(key, set()).add(case)

    def find(self, in_row: str | None, in_option: str | None) -> str:
        """The id of the one case that fits both."""
        texts = [text for text in (in_row, in_option) if text]
        if not texts:
            raise InputError("It names no case. Name one in the file, or with the `case` option.")
        found = set.intersection(*map(self._matching, texts))
        names = sorted(case.name for case in found if case.is_visible)
        if not names:
            raise InputError(f"It is for case {quoted(in_row)}, not {quoted(in_option)}.")
        if len(found) > 1:
            raise InputError(self._ambiguous(texts[0], names if len(names) == len(found) else ()))
        return names[0]

    def _matching(self, text: str) -> set[_Candidate]:
        """In another letter case only if nothing matches exactly, or the case is out of sight."""
        loose = self._candidates.get(plain(text), set())
        exact = {c for c in loose if text == c.name or (text == c.reference and not self._by_id)}
        unseen = {c for c in loose if not c.is_visible and plain(c.reference or "") == plain(text)}
        found = (exact or loose) | (set() if self._by_id else unseen)
        if not any(case.is_visible for case in found):
            kind = "id" if self._by_id else "id or reference"
            raise InputError(f"No case has the {kind} {quoted(text)}.")
        return found

    @staticmethod
    def _ambiguous(text: str, names: Sequence[str]) -> str:
        which = f"any of the cases {listed(names)}" if names else "more than one case"
        return (
            f"{quoted(text)} could be {which}. Give the case's id, in the file or with the `case` "
            "option. If that id is also a reference, add `by_id`."
        )
