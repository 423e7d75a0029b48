"""A lab's results, whatever file they came in."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from services.errors import InputError, TooLargeError

MOST_RESULT_BYTES = 16 * 2**20
MOST_RESULTS = 5_000


class Result(NamedTuple):
    """`event` has the `data` of a coded finding, and perhaps `occurred_at` and `performed_by`."""

    number: int
    place: str
    case: str | None
    report: str
    event: dict[str, Any]

    def fault(self, error: InputError) -> InputError:
        return fault_at(self.number, self.place, error)


class Results(NamedTuple):
    rows: Sequence[Result]
    faults: Sequence[InputError]
    ignored_columns: Sequence[str] = ()


def fault_at(number: int, place: str, error: InputError) -> InputError:
    field = f" ({error.path[-1]})".replace("_", " ") if error.path else ""
    return InputError(f"{place}{field}: {error.message}", "rows", number)


def refuse_if_too_many(count: int) -> None:
    if count > MOST_RESULTS:
        raise TooLargeError(f"The file has over {MOST_RESULTS:,} results. Send it in parts.")
