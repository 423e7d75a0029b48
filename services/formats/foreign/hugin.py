"""Hugin's NET language."""

from typing import Any

from services.errors import InputError
from services.formats.foreign import braces
from services.formats.foreign.drafts import Draft, Drafts, interval_names, refusal
from services.wording import quoted

_KINDS = ("node", "decision", "utility", "function")


def parse(text: str) -> dict[str, Any]:
    top, drafts = braces.parse(text, braces.HUGIN, "Hugin NET"), Drafts()
    blocks = top.inner()
    if len(blocks) == 1 and blocks[0].words[:1] == ["class"]:
        top, blocks = blocks[0], blocks[0].inner()
    for name in (*top.fields, *(block.heading for block in blocks)):
        if name.split()[0] in ("instance", "class"):
            raise InputError(
                f"The file is object-oriented, at {quoted(name.strip())}. "
                f"Save it from Hugin as one flat network."
            )

    potentials = []
    for block in blocks:
        words = block.words
        if words == ["net"]:
            top = block
        elif words[:1] == ["potential"]:
            potentials.append(block)
        elif len(words) > 1 and words[-2] in _KINDS:
            _read_node(drafts.add(Draft(words[-1], block.line)), words[:-1], block)
        else:
            raise InputError(
                f"Line {block.line}: {quoted(block.heading.strip())} is not a Hugin block."
            )
    for block in potentials:
        _read_potential(drafts, block)
    name = top.text("name") or "".join(top.words[1:])
    heading = {"name": name, "description": top.text("HR_Desc")}
    document = drafts.document(heading, allow_weights=True)
    return document | {"nodes": upside_down(document["nodes"])}


def upside_down(nodes: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Hugin measures y upwards; we and the others measure it downwards."""
    ys = [node["position"][1] for node in nodes if "position" in node] or [0]
    span = min(ys) + max(ys)
    return [
        node | {"position": [node["position"][0], span - node["position"][1]]}
        if "position" in node
        else node
        for node in nodes
    ]


def _read_node(draft: Draft, kind: list[str], block: braces.Block) -> None:
    if kind not in (["node"], ["discrete", "node"]):
        raise draft.unsupported(" ".join(word for word in kind if word != "node"))
    states, values = block.fields.get("states", []), block.fields.get("state_values", [])
    # Hugin leaves the names of numbered, interval and Boolean states empty.
    implied = {
        "number": values,
        "interval": interval_names(values),
        "boolean": ["false", "true"],
    }.get(block.text("subtype"), [])
    if len(implied) != len(states):
        implied = [f"State {number}" for number in range(1, len(states) + 1)]
    draft.states = [state or other for state, other in zip(states, implied, strict=True)]
    draft.describe(block.text("label"), block.text("HR_Desc"), block.fields.get("position", ()))


def _read_potential(drafts: Drafts, block: braces.Block) -> None:
    own, _, given = " ".join(block.words[1:]).partition("|")
    if len(own.split()) != 1:
        raise refusal(block.line, own.strip(), "a table must be for exactly one node.")
    draft = drafts.give_table(own.strip(), block.line, given.split())
    if "data" in block.fields:
        draft.values = draft.numbers(block.fields["data"])
    elif "model_data" in block.fields:
        raise draft.refusal(
            "it has an expression but no table. Compile it in Hugin, and save it with its tables."
        )
