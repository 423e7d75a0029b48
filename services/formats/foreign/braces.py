"""The syntax that Hugin and Netica share: nested `heading { name = value; }` blocks."""

import re
from functools import cache
from typing import Any, NamedTuple

from lark import Lark, Token, UnexpectedInput

from weighbridge.errors import InputError
from weighbridge.formats.foreign.network import refusal
from weighbridge.wording import quoted

# A run of unquoted text is one token: a large file has too many numbers to lex one by one.
_GRAMMAR = r"""
start: _statement*
_statement: attribute | block | ";"
attribute: heading "=" (RUN | STRING | "=")* (";" | _body)
block: heading _body
heading: RUN+
_body: "{" _statement* "}"
STRING: /"(?:[^"\\]++|\\.)*+"/s
%ignore /\s+/
"""
HUGIN = r"""
RUN: /[^\s;{}="%][^;{}="%]*+/
%ignore /%[^\r\n]*/
"""
NETICA = r"""
RUN: /(?!\s)(?:[^;{}="\/]++|\/(?![\/*]))++/
%ignore /\/\/[^\r\n]*/
%ignore /\/\*.*?(?:\*\/|\Z)/s
"""
_ESCAPE = re.compile(r"\\(\r?\n\t*|.)")
_SEPARATORS = str.maketrans("(),", "   ")


class Block(NamedTuple):
    """Brackets are dropped from values: a table's shape follows from its parents."""

    heading: str
    line: int
    fields: dict[str, list[str]]
    blocks: list[Any]

    @property
    def words(self) -> list[str]:
        return self.heading.translate(_SEPARATORS).split()

    def text(self, name: str) -> str:
        return "".join(self.fields.get(name, ()))

    def inner(self) -> list["Block"]:
        return [_block(each.children[0], each.children[1:]) for each in self.blocks]


@cache
def _parser(dialect: str) -> Lark:
    return Lark(_GRAMMAR + dialect, parser="lalr")


def syntax_error(title: str, text: str, error: UnexpectedInput) -> InputError:
    line = text.split("\n")[error.line - 1].strip()
    return InputError(
        f"Not valid {title} at line {error.line}, column {error.column}, in {quoted(line)}."
    )


def parse(text: str, dialect: str, title: str) -> Block:
    try:
        return _block(None, _parser(dialect).parse(text).children)
    except UnexpectedInput as error:
        raise syntax_error(title, text, error) from None


def _block(heading: Any, statements: list[Any]) -> Block:
    block = (
        Block(" ".join(heading.children), heading.children[0].line, {}, [])
        if heading
        else Block("", 1, {}, [])
    )
    for statement in statements:
        if statement.data == "block":
            block.blocks.append(statement)
            continue
        head, *values = statement.children
        name, words = " ".join(head.children).strip(), _words(values)
        if block.fields.setdefault(name, words) != words and name in (
            "data",
            "probs",
            "states",
            "parents",
        ):
            raise refusal(head.children[0].line, block.heading.strip(), f"`{name}` is given twice.")
    return block


def _words(values: list[Any]) -> list[str]:
    def unescaped(found: re.Match[str]) -> str:
        return "" if "\n" in found[1] else {"n": "\n", "t": "\t", "r": "\r"}.get(found[1], found[1])

    words = []
    for value in values:
        if isinstance(value, Token):
            is_string = value.type == "STRING"
            words += (
                [_ESCAPE.sub(unescaped, value[1:-1])]
                if is_string
                else value.translate(_SEPARATORS).split()
            )
    return words
