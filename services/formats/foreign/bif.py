"""The Bayesian Interchange Format (BIF), version 0.15 and the dialects of it in common use."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from itertools import product
from math import prod
from typing import Any

from lark import Lark, Token, UnexpectedInput

from weighbridge.domain.shapes import Document
from weighbridge.errors import InputError, TooLargeError, suggestion
from weighbridge.formats.foreign.braces import syntax_error
from weighbridge.formats.foreign.network import ForeignNode, finished, numbers, refusal
from weighbridge.formats.text import MOST_VALUES
from weighbridge.wording import quoted

# A run of rows is one token: a large file has a million numbers, too many to lex one by one.
_GRAMMAR = r"""
start: (network | variable | probability)*
network: "network"i NAME* "{" _NETWORK_PROPERTY* "}"
variable: "variable"i NAME "{" PROPERTY* _type PROPERTY* "}"
_type: _DISCRETE COUNT "]" STATES ";"?
probability: "probability"i "(" family ")" "{" (ROWS | TABLE | DEFAULT | PROPERTY)* "}"
family: NAME (("|" | ",")? NAME)*

NAME: /"[^"]*"|[^\s,;|(){}"]+/
_DISCRETE: /type\s+discrete\s*\[\s*/i
COUNT: /[0-9]{1,9}/
STATES: /\{(?:[^{};"]++|"[^"]*")*+\}/
ROWS: /(?:\((?:[^{};"]++|"[^"]*")*+;\s*+)++/
TABLE: /table\b[^{};]*+;/i
DEFAULT: /default\b[^{};]*+;/i
PROPERTY: /property\b(?:[^;"]++|"[^"]*")*+;/i
_NETWORK_PROPERTY: /property\b(?:[^;"}]++|"[^"]*")*+;?/i
%ignore /\s+/
"""
_ROW = re.compile(r'\((?:[^;"]++|"[^"]*")*+;')
_QUOTE_OR_COMMENT = re.compile(r'("[^"]*")|//[^\r\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
# A comma inside brackets, as in the interval (0,5], is part of the name.
_LISTED_NAME = re.compile(r'"([^"]*)"|((?:[(\[][^()\[\]]*+[)\]]|[^,"])++)')


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr")


def parse(text: str) -> Document:
    if "//" in text or "/*" in text:
        text = _QUOTE_OR_COMMENT.sub(lambda it: it[1] or " " + "\n" * it[0].count("\n"), text)
    try:
        blocks: list[Any] = _parser().parse(text).children
    except UnexpectedInput as error:
        raise syntax_error("BIF", text, error) from None

    document: Document = {}
    nodes: dict[str, Document] = {}
    notes: list[str] = []
    for block in blocks:
        if block.data == "network" and block.children:
            document["name"] = " ".join(name.strip('"') for name in block.children) or None
        elif block.data == "variable":
            notes += _read_variable(nodes, *block.children)

    values = 0
    for block in blocks:
        if block.data == "probability":
            values += _read_probability(nodes, block, MOST_VALUES - values)
    for name, node in nodes.items():
        if "table" not in node:
            raise InputError(f"Node {quoted(name)} has no probability block.")
    return finished({**document, "nodes": list(nodes.values())}, notes)


def _refusal(token: Token, node: str, problem: str) -> InputError:
    return refusal(token.line, node, problem)


def _names(text: str, expected: int) -> tuple[str, ...]:
    """Names are parted by commas, in which case they may hold spaces, or else by spaces."""
    names = tuple([a or b.strip() for a, b in _LISTED_NAME.findall(text) if a or b.strip()])
    return tuple(text.split()) if len(names) == 1 < expected and '"' not in text else names


def _numbers(token: Token, node: str, text: str, expected: int) -> list[float]:
    found = numbers(token.line, node, text[:-1].replace(",", " ").split(), " Is a `;` missing?")
    if len(found) != expected:
        raise _refusal(token, node, f"there are {len(found)} numbers, but {expected} are needed.")
    return found


def _read_variable(nodes: dict[str, Document], token: Token, *parts: Token) -> list[str]:
    count, body = (part for part in parts if part.type != "PROPERTY")
    name, states = token.strip('"'), _names(body[1:-1], int(count))
    if name in nodes:
        raise _refusal(token, name, "it is defined twice.")
    if not 0 < len(states) == int(count):
        raise _refusal(token, name, f"it declares {count} states but lists {len(states)}.")
    variable = ForeignNode(name, token.line)
    notes = [
        variable.read_property(part[len("property") : -1])
        for part in parts
        if part.type == "PROPERTY"
    ]
    nodes[name] = {"id": name, "states": list(states), **variable.fields}
    return list(filter(None, notes))


def _read_probability(nodes: dict[str, Document], block: Any, room: int) -> int:
    """Give a node its parents and table. Return the table's size."""
    family, *entries = block.children
    head = family.children[0]
    name, *parents = (token.strip('"') for token in family.children)
    for member in (name, *parents):
        if member not in nodes:
            problem = f"variable {quoted(member)} is not defined. {suggestion(member, nodes)}"
            raise _refusal(head, name, problem)
    node = nodes[name]
    if "table" in node:
        raise _refusal(head, name, "it has two probability blocks.")

    parent_states = [nodes[parent]["states"] for parent in parents]
    width, height = len(node["states"]), prod(map(len, parent_states))
    if width * height > room:
        raise TooLargeError(
            f"Line {head.line}, node {quoted(name)}: its table takes the model past the limit of "
            f"{MOST_VALUES:,} numbers."
        )

    rows: dict[tuple[str, ...] | None, list[float]] = {}
    for entry in entries:
        keyed: Any = ()
        if entry.type == "ROWS":
            keyed = _rows(entry, name, parents, parent_states, width)
        elif entry.type == "DEFAULT":
            keyed = [(None, _numbers(entry, name, entry[len("default") :], width))]
        elif entry.type == "TABLE":
            # In a flat table the node's own state changes slowest.
            flat = _numbers(entry, name, entry[len("table") :], width * height)
            keyed = [(key, flat[at::height]) for at, key in enumerate(product(*parent_states))]
        for states, row in keyed:
            if rows.setdefault(states, row) is not row:
                raise _refusal(entry, name, f"the row for {_row_name(states)} is given twice.")

    default = rows.pop(None, None)
    if default is None and len(rows) < height:
        missing = next((key for key in product(*parent_states) if key not in rows), ())
        problem = f"{height - len(rows)} of {height} rows are missing, first {_row_name(missing)}."
        raise _refusal(head, name, problem)
    node.update(parents=parents, table=[rows.get(key, default) for key in product(*parent_states)])
    return width * height


def _rows(
    token: Token, node: str, parents: list[str], states: list[list[str]], width: int
) -> Iterable[tuple[tuple[str, ...], list[float]]]:
    """Programs write every row alike, so all are tried at once before each is looked at."""
    halves = [row.rpartition(")") for row in token.split(";")[:-1]]
    if '"' not in token and len(halves) == prod(map(len, states)):
        usual = {f"({', '.join(key)}": key for key in product(*states)}
        with suppress(KeyError, ValueError):
            keys = [usual[key.lstrip()] for key, _, _ in halves]
            rows = [list(map(float, numbers.split(","))) for _, _, numbers in halves]
            if set(map(len, rows)) == {width} and len(usual) == len(halves):
                return zip(keys, rows, strict=True)
    keyed, line, start = [], token.line or 1, 0
    for found in _ROW.finditer(token):
        line, start = line + token.count("\n", start, found.start()), found.start()
        row, (text, _, numbers) = Token("ROW", "", line=line), found[0][1:].rpartition(")")
        keyed.append((_names(text, len(parents)), _numbers(row, node, numbers, width)))
        _check_key(row, node, keyed[-1][0], parents, states)
    return keyed


def _check_key(
    token: Token, node: str, key: Sequence[str], parents: list[str], states: list[list[str]]
) -> None:
    if len(key) != len(parents):
        raise _refusal(token, node, f"the row names {len(key)} states for {len(parents)} parents.")
    for state, parent, known in zip(key, parents, states, strict=True):
        if state not in known:
            problem = f"parent {quoted(parent)} has no state {quoted(state)}."
            raise _refusal(token, node, f"{problem} {suggestion(state, known)}")


def _row_name(states: Sequence[str] | None) -> str:
    return "default" if states is None else f"({', '.join(states)})"
