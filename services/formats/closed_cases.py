"""A CSV of closed cases: a column for each node, and a row for each case."""

from collections import Counter
from collections.abc import Sequence

from weighbridge.domain.outline import Outline
from weighbridge.errors import InputError, suggestion
from weighbridge.formats import sheets
from weighbridge.wording import quoted

_UNOBSERVED = ("", "*", "?", "na", "n/a")


def read(outline: Outline, text: str, ignored: Sequence[str]) -> dict[int, dict[str, str]]:
    """Each case's known states, by its row number."""
    names = [
        (node.id, name)
        for node in outline.nodes.values()
        for name in {sheets.squash(each) for each in (node.id, node.label or node.id)}
    ]
    uses = Counter(name for _, name in names)
    known = {name: node for node, name in names if name and uses[name] == 1}

    def node_of(heading: sheets.Cell) -> str | None:
        return str(heading) if heading in outline.nodes else known.get(sheets.squash(heading))

    def is_header(row: Sequence[sheets.Cell]) -> bool:
        return len(set(map(node_of, row)) - {None}) >= min(2, len(outline.nodes))

    rows = iter(sheets.from_csv(text, is_header).rows)
    header = next((row for _, row in rows if is_header(row)), None)
    if header is None:
        raise InputError(
            "No row names two or more of the model's nodes, so the file has no header."
        )
    skipped = set(map(sheets.squash, ignored))
    columns = {
        at: node_of(heading)
        for at, heading in enumerate(header)
        if sheets.squash(heading) not in skipped
    }
    repeats = Counter(columns.values())
    for at, node in columns.items():
        if node is None and header[at] != "":
            raise InputError(
                f"The column {quoted(header[at])} is not a node. "
                f"{suggestion(str(header[at]), outline.nodes)} To skip it, give --ignore."
            )
        if node and repeats[node] > 1:
            raise InputError(f"Node {quoted(node)} has two columns.")

    cases: dict[int, dict[str, str]] = {}
    for number, row in rows:
        for at, cell in enumerate(map(str, row)):
            name = columns.get(at)
            if name is None:
                if cell and (at in columns or at >= len(header)):
                    raise InputError(
                        f"Row {number}: {quoted(cell)} is in a column with no heading."
                    )
                continue
            variable = outline.nodes[name]
            if cell.casefold() not in _UNOBSERVED or cell.casefold() in map(
                str.casefold, variable.states
            ):
                try:
                    cases.setdefault(number, {})[name] = variable.state(cell)
                except InputError as error:
                    raise InputError(f"Row {number}: {error}") from None
    if not cases:
        raise InputError("There are no cases in the file.")
    return cases
