"""AgenaRisk's JSON files."""

from marshmallow import EXCLUDE, Schema, fields, validate

from weighbridge.domain.shapes import Document
from weighbridge.formats.foreign.network import ForeignNetwork, ForeignNode, refusal, saved_finding
from weighbridge.formats.text import parse_json
from weighbridge.schemas.fields import StateField, TableField
from weighbridge.schemas.loader import load_with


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
    probabilities = TableField()


class _Configuration(_Loose):
    type = fields.String(load_default="Boolean")
    simulated = fields.Boolean(load_default=False)
    states = fields.List(StateField())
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


def parse(text: str) -> Document:
    model, foreign = load_with(AgenaFileSchema(), parse_json(text))["model"], ForeignNetwork()
    for link in model["links"]:
        raise refusal(
            None,
            str(link.get("targetNode")),
            "it takes its table from another network in the file. Merge them first.",
        )
    for network in model["networks"]:
        for node in network["nodes"]:
            _read_node(foreign.add(ForeignNode(node["id"], None)), node)
        for link in network["links"]:
            child = foreign.find(link["child"], None, link["child"])
            child.parents = [*child.parents, link["parent"]]
    for data_set in model["dataSets"]:
        for seen in data_set["observations"]:
            result = ", ".join(str(entry.get("value")) for entry in seen["entries"])
            foreign.notes.append(saved_finding(seen["node"], result))
    first = model["networks"][0]
    return foreign.document(
        {"name": first.get("name"), "description": first.get("description")}, allow_weights=True
    )


def _read_node(variable: ForeignNode, node: Document) -> None:
    configuration = node["configuration"]
    if configuration["simulated"]:
        raise variable.unsupported("continuous")
    variable.states = configuration.get(
        "states", ["False", "True"] * (configuration["type"] == "Boolean")
    )
    variable.describe(node.get("name"), node.get("description"))
    table = configuration.get("table", {})
    # An expression's numbers are out of date until it is compiled.
    if "probabilities" in table and (table["type"] == "Manual" or table["nptCompiled"]):
        by_state = table["probabilities"]
        if len(by_state) != len(variable.states) or len(set(map(len, by_state))) > 1:
            raise variable.refusal("its table needs one line for each state, all of one length.")
        variable.values = [value for row in zip(*by_state, strict=True) for value in row]
