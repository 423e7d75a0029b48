"""Probabilities as experts type them, and a source's reliability."""

from contextlib import suppress
from math import isfinite
from typing import Any

from marshmallow import ValidationError, fields, validates_schema

from schemas.fields import Sparse


class Typed(fields.Raw):
    """A probability, or lists and objects of them. The model gives its words their meaning."""

    def __init__(
        self, description: str = "Like 0.005, `0.5%`, `1 in 200` or `remote`.", **options: Any
    ) -> None:
        forms = ["number", "string", "array", "object"]
        super().__init__(metadata={"type": forms, "description": description}, **options)

    def _deserialize(self, value: Any, attr: str | None, data: Any, **_: Any) -> Any:
        return _tidy(value)


def _tidy(value: Any) -> Any:
    """A plain number becomes a float, so that JSON and YAML give the same document."""
    if isinstance(value, dict | list):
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


class RatesSchema(Sparse):
    true_positive = Typed("The chance that it says positive when that is so.")
    false_positive = Typed("The chance that it says positive when that is not so.")
    says = Typed("Instead of the two rates: for each real state, the chance that it says each.")

    NEEDS_RATES = True

    @validates_schema
    def need_one_form(self, data: dict[str, Any], **_: Any) -> None:
        given = data.keys() & {"true_positive", "false_positive", "says"}
        if given == {"says"} and not isinstance(data["says"], dict):
            raise ValidationError("Give a row for each real state, by its name.", "says")
        if given not in ({"true_positive", "false_positive"}, {"says"}) and (
            given or self.NEEDS_RATES
        ):
            raise ValidationError("Give `true_positive` and `false_positive`, or else `says`.")
