"""A refusal as the service answers it: a problem document, as RFC 9457 describes."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Annotated, Self
from urllib.parse import quote, unquote

from weighbridge.domain.shapes import Document, Messages, Record, about, fields_of
from weighbridge.errors import (
    MOST_FAULTS,
    ClashError,
    FieldPath,
    ForbiddenError,
    GoneError,
    InputError,
    NotFoundError,
)
from weighbridge.messages import coded

STATUSES_OF_REFUSALS: Mapping[type[InputError], int] = {
    ForbiddenError: 403,
    NotFoundError: 404,
    GoneError: 410,
    ClashError: 409,
}


class Fault(Record):
    detail: str
    messages: Messages = []
    pointer: Annotated[str | None, about("The field of the body, as a JSON Pointer.")] = None
    parameter: Annotated[str | None, about("The query parameter.")] = None

    @classmethod
    def of(cls, error: InputError, *, in_query: bool) -> Self:
        if in_query and error.path:
            return cls(error.message, coded(error.message), parameter=str(error.path[0]))
        steps = (str(step).replace("~", "~0").replace("/", "~1") for step in error.path)
        return cls(
            error.message, coded(error.message), "#" + "".join(f"/{quote(s)}" for s in steps)
        )

    @property
    def path(self) -> FieldPath:
        if self.parameter:
            return (self.parameter,)
        steps = (unquote(step) for step in (self.pointer or "").split("/")[1:])
        return tuple(
            int(s) if s.isdecimal() else s.replace("~1", "/").replace("~0", "~") for s in steps
        )


class _Obstacles(Record, kw_only=True):
    versions: Annotated[list[int] | None, about("The events in the way.")] = None
    findings: Annotated[list[Document] | None, about("Those that block a move.")] = None
    nodes: Annotated[list[str] | None, about("Those that block a move or a change of tests.")] = (
        None
    )
    sources: Annotated[list[str] | None, about("Those that block a move.")] = None
    conflicts: Annotated[list[Document] | None, about("Those that block an edit.")] = None
    disagreements: Annotated[list[Document] | None, about("Those that block a merge.")] = None


class Problem(_Obstacles, kw_only=True):
    type: str
    title: str
    status: int
    detail: str
    messages: Messages = []
    errors: list[Fault] = []

    @classmethod
    def saying(cls, status: int, detail: str) -> Self:
        title = HTTPStatus(status).phrase
        return cls(
            type="about:blank", title=title, status=status, detail=detail, messages=coded(detail)
        )

    @classmethod
    def of(cls, error: InputError, status: int | None = None, *, in_query: bool = False) -> Self:
        status = status or STATUSES_OF_REFUSALS.get(type(error), 422)
        if status in (403, 404, 410):
            return cls.saying(status, error.message)
        errors = [Fault.of(each, in_query=in_query) for each in error.faults[:MOST_FAULTS]]
        details = error.details if isinstance(error, ClashError) else {}
        detail = " ".join(map(str, error.faults[:3]))
        return cls.saying(status, detail).replace(
            messages=errors[0].messages, errors=errors, **details
        )

    @property
    def details(self) -> Document:
        return {
            name: each for name, each in fields_of(self, _Obstacles).items() if each is not None
        }
