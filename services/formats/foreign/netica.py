"""Netica's DNET-1 format."""

from itertools import pairwise

from weighbridge.domain.shapes import Document
from weighbridge.errors import InputError
from weighbridge.formats.foreign import braces
from weighbridge.formats.foreign.network import (
    ForeignNetwork,
    ForeignNode,
    interval_names,
    refusal,
    saved_finding,
)
from weighbridge.wording import quoted


def parse(text: str) -> Document:
    nets = [
        each
        for each in braces.parse(text, braces.NETICA, "Netica DNET").inner()
        if each.words[:1] == ["bnet"]
    ]
    if len(nets) != 1:
        raise InputError(f"A Netica file must hold one `bnet`; this one has {len(nets)}.")
    foreign, templates = ForeignNetwork(), dict[str, dict[str, list[str]]]()
    for block in nets[0].inner():
        is_template = block.words[:1] == ["define"]
        words = block.words[is_template:]
        if words[:1] != ["node"]:
            continue
        if len(words) < 2:
            raise InputError(f"Line {block.line}: the node has no name.")
        fields: dict[str, list[str]] = {}
        for name in words[2:]:
            if name not in templates:
                raise refusal(
                    block.line, words[1], f"it inherits from {quoted(name)}, which is not defined."
                )
            fields |= templates[name]
        templates[words[1]] = fields | block.fields
        if not is_template:
            _read_node(
                foreign,
                ForeignNode(words[1], block.line),
                block._replace(fields=templates[words[1]]),
            )
    return foreign.document(
        {"name": "".join(nets[0].words[1:2]), "description": nets[0].text("comment")}
    )


def _read_node(foreign: ForeignNetwork, variable: ForeignNode, block: braces.Block) -> None:
    fields, kind = block.fields, block.text("kind") or "NATURE"
    if kind in ("CONSTANT", "ASSUME") and not fields.get("parents"):
        # Titles and notes are constants. So are parameters of equations, which tables include.
        if fields.keys() & {"value", "evidence", "states", "levels"}:
            foreign.notes.append(
                f"{quoted(variable.id)} is a constant, not a variable, and is left out."
            )
        return
    if kind != "NATURE":
        raise variable.unsupported(kind)
    if any(delay != "0" for delay in fields.get("delays", ())):
        raise variable.refusal("it has time-delay links. Expand the network in Netica first.")

    levels, is_continuous = fields.get("levels", []), block.text("discrete") == "FALSE"
    implied = interval_names(levels) if is_continuous else levels
    if is_continuous and not implied:
        raise variable.unsupported("continuous")
    count = block.text("numstates")
    numbered = (
        [f"State {n}" for n in range(int(count))] if count.isdecimal() and len(count) < 5 else []
    )
    titles = fields.get("statetitles", [])
    variable.states = fields.get("states") or (
        titles if titles and all(titles) else implied or numbered
    )
    variable.parents = fields.get("parents", [])
    if "probs" in fields:
        variable.values = variable.numbers(fields["probs"])
    elif "functable" in fields:
        places = {
            word: _place(variable, word, levels, is_continuous) for word in set(fields["functable"])
        }
        variable.set_results([places[word] for word in fields["functable"]])
    centres = [each.fields["center"] for each in block.inner() if "center" in each.fields]
    variable.describe(block.text("title"), block.text("comment"), centres[0] if centres else ())
    for name in ("evidence", "likelihood", "value"):
        if name in fields:
            foreign.notes.append(saved_finding(variable.id, " ".join(fields[name])))
            break
    foreign.add(variable)


def _place(variable: ForeignNode, word: str, levels: list[str], is_continuous: bool) -> int:
    """A function table gives a state's name, `#` and its place, or a value within its levels."""
    if word in variable.states or word[:1].isalpha():
        return variable.place(word)
    if word[:1] == "#":
        places = [at for at in range(len(variable.states)) if word == f"#{at}"]
    else:
        value, *edges = variable.numbers([word, *levels])
        if is_continuous:
            spans = list(enumerate(pairwise(edges)))
            places = [
                at for at, ends in spans if min(ends) <= value < max(ends) or ends == (value, value)
            ]
            places += [at for at, ends in spans if value == max(ends)]
        else:
            places = [at for at, level in enumerate(edges) if level == value]
    if not places or places[0] >= len(variable.states):
        raise variable.refusal(
            f"its function table has {quoted(word)}, which is none of its states."
        )
    return places[0]
