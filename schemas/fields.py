"""The marshmallow fields that read values as people and programs really write them."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import chain
from math import isfinite
from typing import Any

import rfc8785
from marshmallow import ValidationError, fields, validate

from weighbridge.errors import suggestion
from weighbridge.wording import quoted


class StateField(fields.String):
    def _deserialize(self, value: Any, attr: str | None, data: Any, **options: Any) -> str:
        text = str(value).lower() if isinstance(value, int) else value
        return super()._deserialize(text, attr, data, **options)


class FiniteNumber(fields.Float):
    default_error_messages = {"special": "Must be a finite number, not nan or infinity."}


class WholeNumber(fields.Integer):
    def _deserialize(self, value: Any, attr: str | None, data: Any, **options: Any) -> int:
        if isinstance(value, float) and not value.is_integer():  # marshmallow would round it down.
            raise self.make_error("invalid")
        return super()._deserialize(value, attr, data, **options)


class Either(fields.Field[Any]):
    """One of several forms, told apart by whether the value is a list, an object or neither."""

    def __init__(self, forms: Sequence[fields.Field[Any]], **options: Any) -> None:
        super().__init__(**options)
        self.forms = forms
        self._list = next((f for f in forms if isinstance(f, fields.List)), forms[0])
        self._object = next(
            (f for f in forms if isinstance(f, fields.Dict | fields.Nested)), forms[0]
        )

    def _deserialize(self, value: Any, attr: str | None, data: Any, **_: Any) -> Any:
        if isinstance(value, dict):
            return self._object.deserialize(value)
        return (self._list if isinstance(value, list | tuple) else self.forms[0]).deserialize(value)


class Flag(fields.Boolean):
    """True or false, also as text, which is all that a query or a YAML file has."""

    def _deserialize(self, value: Any, attr: str | None, data: Any, **options: Any) -> bool:
        if not isinstance(value, bool | str):
            raise self.make_error("invalid")
        return super()._deserialize(value, attr, data, **options)


class ByName(fields.Dict):
    """A value for each name."""

    def _deserialize(self, value: Any, attr: str | None, data: Any, **options: Any) -> Any:
        try:
            return super()._deserialize(value, attr, data, **options)  # type: ignore[no-untyped-call]
        except ValidationError as error:
            if isinstance(error.messages, dict):
                # marshmallow nests problems under "key" or "value", which is no part of the path.
                error.messages = {key: [*each.values()] for key, each in error.messages.items()}
            raise


class OneWord(fields.String):
    """One of some lower-case words, given in any letter case."""

    def __init__(self, words: tuple[str, ...], **options: Any) -> None:
        super().__init__(validate=validate.OneOf(words), **options)
        self.words = words

    def _deserialize(self, value: Any, attr: str | None, data: Any, **options: Any) -> str:
        text = super()._deserialize(value, attr, data, **options)
        if text.strip().lower() not in self.words:
            raise ValidationError(f"{quoted(text)} is not known. {suggestion(text, self.words)}")
        return text.strip().lower()


class MomentField(fields.AwareDateTime):
    default_error_messages = dict.fromkeys(
        ("invalid", "invalid_awareness"), "Give a time with its zone, like 2027-01-02T09:30:00Z."
    )

    def _deserialize(self, value: Any, attr: str | None, data: Any, **options: Any) -> datetime:
        try:
            return super()._deserialize(value, attr, data, **options).astimezone(UTC)
        except OverflowError:
            raise self.make_error("invalid") from None


class TableField(fields.Raw):
    """Rows of numbers. A marshmallow field for each number would be far too slow."""

    def _deserialize(self, value: Any, attr: str | None, data: Any, **_: Any) -> list[list[float]]:
        if not isinstance(value, list | tuple) or not all(
            isinstance(r, list | tuple) for r in value
        ):
            raise ValidationError("Must be a list of rows, each a list of numbers: [[0.9, 0.1]].")
        if set(map(type, chain.from_iterable(value))) == {float}:
            return list(map(list, value))
        rows = []
        for index, row in enumerate(value):
            try:
                if bool in map(type, row):
                    raise TypeError
                rows.append(list(map(float, row)))
            except (TypeError, ValueError, OverflowError):
                problem = f"Row {index + 1} must hold only numbers, written like 0.25 or 1e-9."
                raise ValidationError({index: [problem]}) from None
        return rows


class PatchField(fields.Dict):
    def _deserialize(self, value: Any, attr: str | None, data: Any, **options: Any) -> Any:
        """It is stored before it is checked, and NaN would be stored as null, which removes."""
        try:
            rfc8785.dumps(value)
        except rfc8785.CanonicalizationError:
            raise ValidationError("It holds NaN, an infinity or too large a number.") from None
        return super()._deserialize(value, attr, data, **options)  # type: ignore[no-untyped-call]


class ProbabilityField(fields.Raw):
    """A probability, or lists and objects of them. The model gives its words their meaning."""

    def _deserialize(self, value: Any, attr: str | None, data: Any, **_: Any) -> Any:
        return _tidy(value)


def _tidy(value: Any) -> Any:
    """A plain number becomes a float, so that JSON and YAML give the same document."""
    if isinstance(value, dict | list | tuple):
        tidied = {}
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            try:
                tidied[key] = _tidy(each)
            except ValidationError as error:
                raise ValidationError({key: error.messages}) from None
        return tidied if isinstance(value, dict) else list(tidied.values())
    if not isinstance(value, bool):
        with suppress(TypeError, ValueError, OverflowError):
            if isfinite(number := float(value)):
                return number
    if not isinstance(value, str) or "\0" in value:
        raise ValidationError("Give a probability, like 0.25 or `25%`; not NaN or nothing.")
    return value
