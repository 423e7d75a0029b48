"""Makes a marshmallow schema from a type's annotations, and loads input through it."""

from collections import abc
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from functools import cache
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    ClassVar,
    Literal,
    NamedTuple,
    NotRequired,
    Required,
    TypeVar,
    Union,
    cast,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

import msgspec
from marshmallow import (
    EXCLUDE,
    RAISE,
    Schema,
    ValidationError,
    fields,
    post_load,
    pre_load,
    validate,
)

from weighbridge.domain.documents import TestEntry
from weighbridge.domain.events import CloudEvent, NewEvent
from weighbridge.domain.shapes import Between, Default, Document, Form, Matching
from weighbridge.errors import FaultsError, InputError, suggestion
from weighbridge.schemas.checks import CHECKS, EVENT_DATA, Combined
from weighbridge.schemas.fields import (
    ByName,
    Either,
    FiniteNumber,
    Flag,
    MomentField,
    OneWord,
    PatchField,
    ProbabilityField,
    StateField,
    TableField,
    WholeNumber,
)

Loaded = TypeVar("Loaded")
AnyField = fields.Field[Any]

_SCALARS: Mapping[object, type[AnyField]] = {
    Form.STATE: StateField,
    Form.TABLE: TableField,
    Form.PROBABILITY: ProbabilityField,
    Form.PATCH: PatchField,
    str: fields.String,
    bool: Flag,
    int: WholeNumber,
    float: FiniteNumber,
    datetime: MomentField,
    Any: fields.Raw,
}


class _Member(NamedTuple):
    name: str
    annotation: Any
    is_required: bool
    # Null says something other than leaving it out.
    means_null: bool


class _Derived(Schema):
    shape: ClassVar[type | Combined]
    # Those that many programs write as null when they mean to leave them out.
    nulls_dropped: ClassVar[frozenset[str]]

    @pre_load
    def _prepare(self, data: Any, **_: Any) -> Any:
        if not isinstance(data, dict):
            return {"id": data} if self.shape is TestEntry and isinstance(data, str) else data
        return {k: v for k, v in data.items() if v is not None or k not in self.nulls_dropped}

    @post_load
    def _check(self, data: Document, **_: Any) -> Document:
        if self.shape in (NewEvent, CloudEvent):
            try:
                data["data"] = schema_for(EVENT_DATA[data["type"]]).load(data["data"])
            except ValidationError as error:
                raise ValidationError({"data": error.messages}) from None
        return (CHECKS[self.shape](data) if self.shape in CHECKS else None) or data

    def handle_error(self, error: ValidationError, data: Any, **_: Any) -> None:
        """Offer the nearest known field for an unknown one."""
        if isinstance(error.messages, dict) and isinstance(data, Mapping):
            known = self.load_fields
            for name in [n for n in data if n not in known and n in error.messages][:20]:
                error.messages[name] = [f"Unknown field. {suggestion(name, known)}"]


@cache
def schema_for(shape: type | Combined) -> Schema:
    name, parts = shape if isinstance(shape, Combined) else (shape.__name__, (shape,))
    members = [member for part in parts for member in _members(part)]
    # Where null clears some fields, reading it as nothing for the others would hide a mistake.
    is_strict = any(each.means_null for each in members)
    dropped = frozenset(() if is_strict else (m.name for m in members if not m.is_required))
    declared = {
        each.name: _field(
            each.annotation,
            required=each.is_required,
            allow_none=each.means_null or each.name in dropped,
        )
        for each in members
    }
    # A CloudEvent's extension attributes are other systems' business.
    meta = type(
        "Meta", (), {"unknown": EXCLUDE if shape is CloudEvent else RAISE, "register": False}
    )
    own = {"shape": shape, "nulls_dropped": dropped, "Meta": meta, "__doc__": parts[-1].__doc__}
    schema: Schema = type(name, (_Derived,), declared | own)()
    return schema


def _members(shape: Any) -> Iterator[_Member]:
    if is_typeddict(shape):
        for name, hint in get_type_hints(shape, include_extras=True).items():
            yield _Member(name, hint, name in shape.__required_keys__, _unwrap(hint)[2])
    else:
        for each in msgspec.structs.fields(shape):
            means_null = each.required and _unwrap(each.type)[2]
            yield _Member(each.encode_name, each.type, each.required, means_null)


def _unwrap(annotation: Any) -> tuple[list[Any], list[Any], bool]:
    """The types that it allows besides None, the marks on them, and whether it allows None."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Annotated, Required, NotRequired):
        kinds, marks, is_nullable = _unwrap(arguments[0])
        return kinds, [*marks, *arguments[1:]], is_nullable
    if origin not in (Union, UnionType):
        return [annotation], [], False
    kinds = [each for each in arguments if each is not NoneType]
    kinds, marks, _ = _unwrap(kinds[0]) if len(kinds) == 1 else (kinds, [], False)
    return kinds, marks, NoneType in arguments


def _field(annotation: Any, **options: Any) -> AnyField:
    kinds, marks, is_nullable = _unwrap(annotation)
    kind, forms = kinds[0], [mark for mark in marks if isinstance(mark, Form)]
    options = {"allow_none": is_nullable, "metadata": {"forms": forms}, **options}
    rules: list[validate.Validator] = []
    for mark in marks:
        match mark:
            case Between() if kind in (int, float):
                rules.append(_range(mark))
            case Between():
                least, most = (
                    None if each is None else int(each) for each in (mark.least, mark.most)
                )
                rules.append(validate.Length(least, most, error=mark.problem))
            case Matching():
                rules.append(validate.Regexp(mark.pattern, error=mark.problem))
            case Default():
                options["load_default"] = mark.make
            case msgspec.Meta(description=str(text)):
                options["metadata"]["description"] = text
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal and len(kinds) == 1:
        return OneWord(arguments, **options)
    options["validate"] = rules
    if len(kinds) > 1:
        return Either(list(map(_field, kinds)), **options)
    if scalar := next(filter(None, map(_SCALARS.get, (*forms, kind))), None):
        return scalar(**options)
    if origin in (list, abc.Sequence):
        return fields.List(_field(arguments[0]), **options)
    if kind == Document:
        return fields.Dict(**options)
    if origin in (dict, abc.Mapping):
        return ByName(_field(arguments[0]), _field(arguments[1]), **options)
    return fields.Nested(schema_for(kind), **options)


def _range(rule: Between) -> validate.Range:
    least = f"above {rule.least:,.16g}" if rule.above_least else f"{rule.least:,.16g} or more"
    most = "" if rule.most is None else f", and at most {rule.most:,.16g}"
    return validate.Range(
        rule.least, rule.most, min_inclusive=not rule.above_least, error=f"Must be {least}{most}."
    )


_field_for = cache(_field)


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


def load_with(schema: Schema | AnyField, value: Any) -> Any:
    try:
        return schema.load(value) if isinstance(schema, Schema) else schema.deserialize(value)
    except ValidationError as error:
        raise FaultsError(problems(error.messages)) from None


def checked(shape: Any, value: Any) -> Any:
    """A value that fits a type or an annotation, tidied but still plain; or its problems raised."""
    has_fields = isinstance(shape, Combined | msgspec.StructMeta) or is_typeddict(shape)
    return load_with(schema_for(shape) if has_fields else _field_for(shape), value)


def _from_numpy_or_pandas(value: Any) -> Any:
    if isinstance(value, str):
        return str(value)
    if isinstance(value, datetime):
        return value.isoformat()
    if hasattr(value, "items"):
        return dict(value.items())
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"A {type(value).__name__} cannot be used here.")


def from_python(value: object) -> Any:
    """Python's own arguments, as plain values that can be checked like JSON."""
    try:
        return msgspec.to_builtins(value, enc_hook=_from_numpy_or_pandas, str_keys=True)
    except TypeError as error:
        raise InputError(str(error)) from None


def load(shape: type[Loaded], document: Any) -> Loaded:
    found = checked(shape, document)
    return cast(Loaded, found) if is_typeddict(shape) else msgspec.convert(found, shape)


def load_query(shape: type[Loaded], parameters: Iterable[tuple[str, list[str]]]) -> Loaded:
    declared, document = schema_for(cast(type, shape)).fields, Document()
    for name, values in parameters:
        forms = declared[name].metadata["forms"] if name in declared else ()
        is_list = Form.COMMAS in forms or Form.REPEATED in forms
        if len(values) > 1 and not is_list:
            raise InputError("Give it once.", name)
        if Form.COMMAS in forms:
            values = [item for value in values if value for item in value.split(",")]
        document[name] = values if is_list else values[0]
    return load(shape, document)
