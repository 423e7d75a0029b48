"""Hugin's NET language."""

from weighbridge.domain.shapes import Document
from weighbridge.errors import InputError
from weighbridge.formats.foreign import braces
from weighbridge.formats.foreign.network import ForeignNetwork, ForeignNode, interval_names, refusal
from weighbridge.wording import quoted

_KINDS = ("node", "decision", "utility", "function")


def parse(text: str) -> Document:
    top, foreign = braces.parse(text, braces.HUGIN, "Hugin NET"), ForeignNetwork()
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
            _read_node(foreign.add(ForeignNode(words[-1], block.line)), words[:-1], block)
        else:
            raise InputError(
                f"Line {block.line}: {quoted(block.heading.strip())} is not a Hugin block."
            )
    for block in potentials:
        _read_potential(foreign, block)
    name = top.text("name") or "".join(top.words[1:])
    heading = {"name": name, "description": top.text("HR_Desc")}
    document = foreign.document(heading, allow_weights=True)
    return document | {"nodes": upside_down(document["nodes"])}


def upside_down(nodes: list[Document]) -> list[Document]:
    """Hugin measures y upwards; we and the others measure it downwards."""
    ys = [node["position"][1] for node in nodes if "position" in node] or [0]
    span = min(ys) + max(ys)
    return [
        node | {"position": [node["position"][0], span - node["position"][1]]}
        if "position" in node
        else node
        for node in nodes
    ]


def _read_node(variable: ForeignNode, kind: list[str], block: braces.Block) -> None:
    if kind not in (["node"], ["discrete", "node"]):
        raise variable.unsupported(" ".join(word for word in kind if word != "node"))
    states, values = block.fields.get("states", []), block.fields.get("state_values", [])
    # Hugin leaves the names of numbered, interval and Boolean states empty.
    implied = {
        "number": values,
        "interval": interval_names(values),
        "boolean": ["false", "true"],
    }.get(block.text("subtype"), [])
    if len(implied) != len(states):
        implied = [f"State {number}" for number in range(1, len(states) + 1)]
    variable.states = [state or other for state, other in zip(states, implied, strict=True)]
    variable.describe(block.text("label"), block.text("HR_Desc"), block.fields.get("position", ()))


def _read_potential(foreign: ForeignNetwork, block: braces.Block) -> None:
    own, _, given = " ".join(block.words[1:]).partition("|")
    if len(own.split()) != 1:
        raise refusal(block.line, own.strip(), "a table must be for exactly one node.")
    variable = foreign.give_table(own.strip(), block.line, given.split())
    if "data" in block.fields:
        variable.values = variable.numbers(block.fields["data"])
    elif "model_data" in block.fields:
        raise variable.refusal(
            "it has an expression but no table. Compile it in Hugin, and save it with its tables."
        )
