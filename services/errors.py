"""Refusals. Each carries a message for the person who sent the input."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any, NotRequired, TypedDict

from weighbridge.messages import Sentence, coded, message, say

FieldPath = tuple[str | int, ...]
MOST_FAULTS = 100


class InputError(Exception):
    """The input is wrong. `path` leads to the field at fault."""

    def __init__(self, message: str, *path: str | int) -> None:
        super().__init__(message)
        self.message = message
        self.path: FieldPath = path
        self.others: Sequence[InputError] = ()

    @property
    def faults(self) -> list["InputError"]:
        return [self, *self.others]

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle would call `__init__` with the message, which is not what every kind takes."""
        return _unpickled, (type(self), self.args), vars(self)

    def __str__(self) -> str:
        if self.path[:1] == ("rows",):  # A message about a row of a file already says which.
            return self.message
        where = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in self.path)
        return f"{where.removeprefix('.')}: {self.message}" if where else self.message


def _unpickled(kind: type[InputError], arguments: tuple[object, ...]) -> InputError:
    return kind.__new__(kind, *arguments)


class TooLargeError(InputError):
    """The input is past a stated limit."""


class ClashError(InputError):
    """The input is well formed, but contradicts what is already stored."""

    def __init__(self, message: str, *path: str | int, **details: Any) -> None:
        super().__init__(message, *path)
        self.details = details


class FaultsError(InputError):
    """Several things are wrong at once, such as rows of a file. It reads as the first of them."""

    def __init__(self, faults: Sequence[InputError]) -> None:
        super().__init__(faults[0].message, *faults[0].path)
        self.others = faults[1:]


class NotFoundError(InputError):
    """There is no such thing, or it belongs to another agency."""


class GoneError(NotFoundError):
    """The case was erased."""


class ForbiddenError(InputError):
    """The caller's role does not allow this."""


class UnavailableError(Exception):
    """The named part is down. The same request may work later."""


class BusyError(Exception):
    """The agency is past its share. The same request may work after `seconds`."""

    def __init__(self, message: str, seconds: float = 1, *, status: int = 429) -> None:
        super().__init__(message)
        self.seconds, self.status = seconds, status


class ServiceError(Exception):
    """A running service could not be reached, or could not answer."""


class Refusal(TypedDict):
    faults: list[tuple[str, FieldPath]]
    # An upload that 0.1.0 refused has none.
    messages: NotRequired[list[list[Sentence]]]
    clash: dict[str, Any] | None


def preserve(error: InputError) -> Refusal:
    """To pass from a worker to the web process that answers."""
    details = error.details if isinstance(error, ClashError) else None
    faults = error.faults[:MOST_FAULTS]
    return {
        "faults": [(each.message, each.path) for each in faults],
        "messages": [coded(each.message) for each in faults],
        "clash": details,
    }


def revive(refusal: Refusal) -> InputError:
    faults = [InputError(text, *path) for text, path in refusal["faults"]]
    for fault, sentences in zip(faults, refusal.get("messages", ()), strict=False):
        fault.message = message(fault.message, sentences)
    if refusal["clash"] is None:
        return FaultsError(faults)
    return ClashError(faults[0].message, *faults[0].path, **refusal["clash"])


class within:  # noqa: N801
    """Place any refusal raised inside under `path`. As a generator it would take 5x as long."""

    __slots__ = ("_path",)

    def __init__(self, *path: str | int) -> None:
        self._path = path

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, InputError):
            for fault in error.faults:
                fault.path = self._path + fault.path


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    names = list(known)
    by_folded = {each.casefold(): each for each in names}
    nearest = get_close_matches(name.casefold()[:200], by_folded, n=1, cutoff=0.5)
    if nearest:
        return say("did-you-mean", name=by_folded[nearest[0]])
    return say("choose-from", names=names) if names else "There are none."
