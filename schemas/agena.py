"""The parts of an AgenaRisk file that we read."""

from marshmallow import EXCLUDE, Schema, fields, validate

from schemas.fields import State
from schemas.model_files import Table


class _Loose(Schema):
    class Meta:
        unknown = EXCLUDE


def _many(schema: type[Schema]) -> fields.List[object]:
    return fields.List(fields.Nested(schema), load_default=list)


class _Named(_Loose):
    name = fields.String(allow_none=True)
    description = fields.String(allow_none=True)


class _Table(_Loose):
    type = fields.String(load_default="Manual")
    nptCompiled = fields.Boolean(load_default=False)  # noqa: N815
    probabilities = Table()


class _Configuration(_Loose):
    type = fields.String(load_default="Boolean")
    simulated = fields.Boolean(load_default=False)
    states = fields.List(State())
    table = fields.Nested(_Table)


class _Node(_Named):
    id = fields.String(required=True)
    configuration = fields.Nested(_Configuration, required=True)


class _Link(_Loose):
    parent = fields.String(required=True)
    child = fields.String(required=True)


class _Network(_Named):
    nodes = _many(_Node)
    links = _many(_Link)


class _Observation(_Loose):
    node = fields.String(required=True)
    entries = fields.List(fields.Dict(), load_default=list)


class _DataSet(_Loose):
    observations = _many(_Observation)


class _Model(_Loose):
    networks = fields.List(fields.Nested(_Network), required=True, validate=validate.Length(min=1))
    links = fields.List(fields.Dict(), load_default=list)
    dataSets = _many(_DataSet)  # noqa: N815


class AgenaFileSchema(_Loose):
    model = fields.Nested(_Model, required=True)
