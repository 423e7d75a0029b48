"""AgenaRisk's CMPX format."""

from typing import Any

from schemas.agena import AgenaFileSchema
from schemas.fields import load
from services.formats import json_text
from services.formats.foreign.drafts import Draft, Drafts, refusal, saved_finding


def parse(text: str) -> dict[str, Any]:
    model, drafts = load(AgenaFileSchema(), json_text.parse(text))["model"], Drafts()
    for link in model["links"]:
        raise refusal(
            None,
            str(link.get("targetNode")),
            "it takes its table from another network in the file. Merge them first.",
        )
    for network in model["networks"]:
        for node in network["nodes"]:
            _read_node(drafts.add(Draft(node["id"], None)), node)
        for link in network["links"]:
            child = drafts.find(link["child"], None, link["child"])
            child.parents = [*child.parents, link["parent"]]
    for data_set in model["dataSets"]:
        for seen in data_set["observations"]:
            result = ", ".join(str(entry.get("value")) for entry in seen["entries"])
            drafts.notes.append(saved_finding(seen["node"], result))
    first = model["networks"][0]
    return drafts.document(
        {"name": first.get("name"), "description": first.get("description")}, allow_weights=True
    )


def _read_node(draft: Draft, node: dict[str, Any]) -> None:
    configuration = node["configuration"]
    if configuration["simulated"]:
        raise draft.unsupported("continuous")
    draft.states = configuration.get(
        "states", ["False", "True"] * (configuration["type"] == "Boolean")
    )
    draft.describe(node.get("name"), node.get("description"))
    table = configuration.get("table", {})
    # An expression's numbers are out of date until it is compiled.
    if "probabilities" in table and (table["type"] == "Manual" or table["nptCompiled"]):
        by_state = table["probabilities"]
        if len(by_state) != len(draft.states) or len(set(map(len, by_state))) > 1:
            raise draft.refusal("its table needs one line for each state, all of one length.")
        draft.values = [value for row in zip(*by_state, strict=True) for value in row]
