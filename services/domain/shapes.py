"""What the domain's types are declared with.

A record is an object. A TypedDict is something that people state and that is stored as they sent
it, where a field that is left out differs from one that is null. The rules in an annotation are
what `schemas` checks input against, and the OpenAPI document is made from the same annotations.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING, Annotated, Any, Generic, Self, TypeVar, cast

import msgspec

from weighbridge.messages import Sentence

if TYPE_CHECKING:
    from pandas import DataFrame


class Form(Enum):
    """A way of writing a value that its Python type does not tell."""

    STATE = "text; JSON's `true` and `1` are read as that text"
    TABLE = "rows of numbers"
    PROBABILITY = "0.005, `0.5%`, `1 in 200` or `remote`; or lists and objects of those"
    PATCH = "a JSON Merge Patch"
    COMMAS = "a list in a query, with commas between its items"
    REPEATED = "a list in a query, with the parameter given once for each item"


@dataclass(frozen=True)
class Between:
    """The range of a number, or of the length of a text or a list."""

    least: float | None = None
    most: float | None = None
    problem: str | None = None
    above_least: bool = False


@dataclass(frozen=True)
class Matching:
    pattern: str
    problem: str


@dataclass(frozen=True)
class Default:
    """What is filled in for a TypedDict's field that is left out."""

    make: Callable[[], object]


def about(text: str) -> msgspec.Meta:
    return msgspec.Meta(description=text)


# These go in URLs unescaped. A leading dot is left out because clients drop `.` and `..`.
URL_SAFE = r"[A-Za-z0-9_~-][A-Za-z0-9._~-]{0,127}"
LARGEST_INTEGER = 2**31 - 1
# PostgreSQL cannot store it.
_NO_NUL = Matching(r"^[^\x00]*$", "Must not hold the NUL character.")

# JSON of any shape: not yet checked, or passed on just as it was stored.
Document = dict[str, Any]
Name = Annotated[
    str,
    Between(1, 255),
    Matching(r"^[^\x00-\x1f\x7f-\x9f]*$(?!\n)", "Must not hold control characters."),
]
Slug = Annotated[
    str,
    Matching(
        f"^{URL_SAFE}$(?!\\n)",
        "Use 1 to 128 letters, digits, `-`, `_`, `~` or `.`, with no `.` first.",
    ),
]
State = Annotated[Name, Form.STATE]
FreeText = Annotated[str, _NO_NUL]
Phrase = Annotated[FreeText, Between(most=255)]
Line = Annotated[FreeText, Between(most=1_000)]
Text = Annotated[FreeText, Between(most=10_000)]
Moment = Annotated[str, msgspec.Meta(extra_json_schema={"format": "date-time"})]
Count = Annotated[int, Between(1, LARGEST_INTEGER)]
# A cost or a budget. The bound keeps any sum of them finite.
Amount = Annotated[float, Between(0, 1e15)]
Share = Annotated[float, Between(0, 1)]
Weight = Annotated[float, Between(0)]
# A number for each state.
Weights = dict[Name, Weight]
# A test's state, or a likelihood for each of its states.
Result = State | Weights
Messages = Annotated[
    list[Sentence], about("The text beside it, as codes. What 0.1.0 stored has none.")
]
NoteMessages = Annotated[list[list[Sentence]], about("The codes of each of `notes`.")]

Item = TypeVar("Item")


def _as_text(value: object) -> str:
    if isinstance(value, str):  # A `Message`.
        return str(value)
    raise TypeError(f"JSON has no form for a {type(value).__name__}.")


to_json = msgspec.json.Encoder(enc_hook=_as_text).encode


def to_document(value: object) -> Any:
    """What its JSON would read back as."""
    return msgspec.json.decode(to_json(value))


def always_given() -> Any:
    """For a list that is written even when empty, but that older documents may lack."""
    return msgspec.field(default_factory=lambda: [])


class Portable:
    __slots__ = ()

    def to_dict(self) -> Document:
        """The same, as the service's JSON has it."""
        document: Document = to_document(self)
        return document


class _Replaceable(Portable):
    __slots__ = ()

    def replace(self, **changes: object) -> Self:
        changed: Self = msgspec.structs.replace(cast(Any, self), **changes)
        return changed


class Record(msgspec.Struct, _Replaceable, omit_defaults=True, repr_omit_defaults=True):
    """Its JSON leaves out any field that has its default."""


class FrozenRecord(msgspec.Struct, _Replaceable, omit_defaults=True, frozen=True):
    """The same, but it can be shared and be a key."""


class Answer(Record):
    """What a question gives back. A notebook shows it as tables and charts."""

    def to_frame(self) -> "DataFrame":
        """Its main table, as a pandas DataFrame."""
        from weighbridge.library.notebook import frame_of

        return frame_of(self)

    def _repr_html_(self) -> str:
        from weighbridge.library.notebook import html_of

        return html_of(self)


def fields_of(
    record: msgspec.Struct, kind: type[msgspec.Struct] | None = None, /, **changes: object
) -> Document:
    """Its fields, or those that it has as a `kind`, to make a related record from."""
    if kind is None:
        return msgspec.structs.asdict(record) | changes
    return {name: getattr(record, name) for name in kind.__struct_fields__} | changes


class Page(Record, Generic[Item]):
    items: list[Item]
    next: Annotated[str | None, about("The address of the next page, if there is one.")]


class Items(Record, Generic[Item]):
    items: list[Item]
