"""Fields and the base schema that every contract shares."""

from collections.abc import Mapping
from typing import Any

from marshmallow import Schema, ValidationError, fields, pre_load, validate

from services.errors import FaultsError, InputError, suggestion
from services.wording import quoted

# These go in URLs unescaped. A leading dot is left out because clients drop `.` and `..`.
URL_SAFE = r"[A-Za-z0-9_~-][A-Za-z0-9._~-]{0,127}"
LARGEST_INTEGER = 2**31 - 1


class Strict(Schema):
    """Refuses an unknown field, and offers the nearest known one."""

    def handle_error(self, error: ValidationError, data: Any, **_: Any) -> None:
        if isinstance(error.messages, dict) and isinstance(data, Mapping):
            known = [field.data_key or name for name, field in self.load_fields.items()]
            for name in [n for n in data if n not in known and n in error.messages][:20]:
                error.messages[name] = [f"Unknown field. {suggestion(name, known)}"]


class Sparse(Strict):
    """Reads a null field as one that was left out, as many programs write them."""

    def on_bind_field(self, field_name: str, field_obj: fields.Field[Any]) -> None:
        field_obj.allow_none = not field_obj.required  # So that the OpenAPI document says so.

    @pre_load
    def drop_nulls(self, data: Any, **_: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = {field.data_key or name for name, field in self.load_fields.items()}
        return {
            name: value for name, value in data.items() if value is not None or name not in known
        }


def problems(messages: Any, *path: str | int) -> list[InputError]:
    """Flatten marshmallow's tree of messages."""
    if isinstance(messages, Mapping):
        return [
            problem
            for key, below in messages.items()
            for problem in problems(below, *path, *(() if key == "_schema" else (key,)))
        ]
    if isinstance(messages, list):
        return [problem for message in messages for problem in problems(message, *path)]
    return [InputError(str(messages), *path)]


def load(shape: Schema | fields.Field[Any], document: Any) -> Any:
    """Load a document, or raise its problems."""
    try:
        return shape.load(document) if isinstance(shape, Schema) else shape.deserialize(document)
    except ValidationError as error:
        raise FaultsError(problems(error.messages)) from None


class Text(fields.String):
    """Free text. PostgreSQL cannot store the NUL character."""

    def __init__(self, longest: int = 10_000, **options: Any) -> None:
        no_nul = validate.ContainsNoneOf("\0", error="Must not hold the NUL character.")
        super().__init__(validate=[validate.Length(max=longest), no_nul], **options)


class Name(fields.String):
    """An identifier."""

    def __init__(self, **options: Any) -> None:
        printable = validate.Regexp(
            r"^[^\x00-\x1f\x7f-\x9f]*$(?!\n)", error="Must not hold control characters."
        )
        super().__init__(validate=[validate.Length(min=1, max=255), printable], **options)


class State(Name):
    """A state's name. JSON's `true` and `1` are read as that text."""

    def __init__(self, **options: Any) -> None:
        super().__init__(metadata={"type": ["string", "integer", "boolean"]}, **options)

    def _deserialize(self, value: Any, attr: str | None, data: Any, **options: Any) -> str:
        text = str(value).lower() if isinstance(value, int) else value
        return super()._deserialize(text, attr, data, **options)


class Hypotheses(fields.Field[Any]):
    """One node, or several to be weighed at once."""

    def __init__(self, **options: Any) -> None:
        super().__init__(
            metadata={"type": ["string", "array"], "items": {"type": "string"}}, **options
        )

    def _deserialize(self, value: Any, attr: str | None, data: Any, **_: Any) -> Any:
        several = fields.List(Name(), validate=validate.Length(1, 1_000))
        return (several if isinstance(value, list) else Name()).deserialize(value)


class Proposition(fields.Field[Any]):
    """A state of the hypothesis, or any of several."""

    def __init__(self, **options: Any) -> None:
        state = State().metadata["type"]
        super().__init__(metadata={"type": [*state, "array"], "items": {"type": state}}, **options)

    def _deserialize(self, value: Any, attr: str | None, data: Any, **_: Any) -> Any:
        several = fields.List(State(), validate=validate.Length(min=1))
        return (several if isinstance(value, list) else State()).deserialize(value)


def proposition_pair(**options: Any) -> fields.List[Any]:
    return fields.List(
        Proposition(),
        validate=validate.Length(equal=2, error="Give two: each a state, or a list of states."),
        metadata={"description": "What the likelihood ratio compares, of the first hypothesis."},
        **options,
    )


class Slug(fields.String):
    """A name that goes in a URL."""

    def __init__(self, **options: Any) -> None:
        error = "Use 1 to 128 letters, digits, `-`, `_`, `~` or `.`, with no `.` first."
        super().__init__(validate=validate.Regexp(f"^{URL_SAFE}$(?!\\n)", error=error), **options)


class Amount(fields.Float):
    """A cost or a budget. The bound keeps any sum of them finite."""

    def __init__(self, **options: Any) -> None:
        super().__init__(validate=validate.Range(min=0, max=1e15), **options)


class Count(fields.Integer):
    """A whole number."""

    def __init__(self, least: int = 1, most: int = LARGEST_INTEGER, **options: Any) -> None:
        super().__init__(validate=validate.Range(min=least, max=most), **options)

    def _deserialize(self, value: Any, attr: str | None, data: Any, **options: Any) -> int:
        if isinstance(value, float) and not value.is_integer():  # marshmallow would round it down.
            raise self.make_error("invalid")
        return super()._deserialize(value, attr, data, **options)


class Flag(fields.Boolean):
    """True or false, also as text, which is all that a query or a YAML file has."""

    def _deserialize(self, value: Any, attr: str | None, data: Any, **options: Any) -> bool:
        if not isinstance(value, bool | str):
            raise self.make_error("invalid")
        return super()._deserialize(value, attr, data, **options)


class Keyed(fields.Dict):
    """A value for each name."""

    def __init__(self, values: fields.Field[Any], **options: Any) -> None:
        super().__init__(keys=Name(), values=values, **options)

    def _deserialize(self, value: Any, attr: str | None, data: Any, **options: Any) -> Any:
        try:
            return super()._deserialize(value, attr, data, **options)  # type: ignore[no-untyped-call]
        except ValidationError as error:
            if isinstance(error.messages, dict):
                # marshmallow nests problems under "key" or "value", which is no part of the path.
                error.messages = {key: [*each.values()] for key, each in error.messages.items()}
            raise


class Weights(Keyed):
    """A number for each state."""

    def __init__(self, **options: Any) -> None:
        super().__init__(fields.Float(validate=validate.Range(min=0)), **options)


class _Choice(fields.String):
    """One of some lower-case words, given in any letter case."""

    def __init__(self, words: tuple[str, ...], **options: Any) -> None:
        super().__init__(validate=validate.OneOf(words), **options)
        self.words = words

    def _deserialize(self, value: Any, attr: str | None, data: Any, **options: Any) -> str:
        text = super()._deserialize(value, attr, data, **options)
        if text.strip().lower() not in self.words:
            raise ValidationError(f"{quoted(text)} is not known. {suggestion(text, self.words)}")
        return text.strip().lower()


def choice(*words: str, **options: Any) -> fields.String:
    return _Choice(words, **options)


def moment(**options: Any) -> fields.String:
    """A time in an answer."""
    return fields.String(required=True, metadata={"format": "date-time"}, **options)
