"""GeNIe's XDSL format."""

from math import prod

import numpy as np

from weighbridge.domain.probabilities import rescale_rows
from weighbridge.domain.shapes import Document
from weighbridge.engine.network import Floats
from weighbridge.errors import InputError, TooLargeError
from weighbridge.formats.foreign.network import ForeignNetwork, ForeignNode, saved_finding
from weighbridge.formats.foreign.xmlbif import Located, parse_xml
from weighbridge.wording import quoted

# A larger table is never built: the node becomes a chain, which takes one parent at a time.
MOST_ROWS = 4_096
MOST_NUMBERS = 2**20


def read(
    foreign: ForeignNetwork, variable: ForeignNode, strengths: list[str], parameters: list[float]
) -> None:
    """For each parent, `strengths` says which of its states each row of parameters is for."""
    sizes = [
        len(foreign.find(name, variable.line, variable.id).states) for name in variable.parents
    ]
    width = len(variable.states)
    if not width or len(parameters) != width * (sum(sizes) + 1) or len(strengths) != sum(sizes):
        raise variable.refusal(
            f"it needs {sum(sizes)} strengths and {width * (sum(sizes) + 1)} parameters."
        )
    rows, _ = rescale_rows(
        np.reshape(parameters, (-1, width)),
        lambda row: variable.refusal(f"parameter row {row + 1}").message,
    )
    proposals, start = [], 0
    for size in sizes:
        order = strengths[start : start + size]
        if sorted(order) != sorted(map(str, range(size))):
            raise variable.refusal("its strengths must list each state of each parent once.")
        proposals.append(rows[start : start + size][np.argsort(list(map(int, order)))])
        start += size

    is_whole = prod(sizes) <= MOST_ROWS or len(sizes) == 1
    if (prod(sizes) * width if is_whole else sum(sizes) * width**2) > MOST_NUMBERS:
        raise TooLargeError(
            variable.refusal(f"its tables would have over {MOST_NUMBERS:,} numbers.").message
        )
    if is_whole:
        table = rows[-1:]
        for proposal in proposals:
            table = _earliest(table, proposal)
        variable.values = table.ravel().tolist()
        return
    parents, before, table = list(variable.parents), list[str](), rows[-1:]
    for number, (parent, proposal) in enumerate(zip(parents, proposals, strict=True), 1):
        link = (
            variable
            if number == len(parents)
            else foreign.add(
                ForeignNode(f"{variable.id}__{number}", variable.line, variable.states)
            )
        )
        link.parents, link.values = [*before, parent], _earliest(table, proposal).ravel().tolist()
        before, table = [link.id], np.eye(width)
    foreign.notes.append(
        f"The noisy-max node {quoted(variable.id)} is split, with {len(parents) - 1} helper nodes."
    )


def _earliest(one: Floats, other: Floats) -> Floats:
    """For each pair of rows. It never subtracts, so a tiny probability keeps its digits."""

    def later(rows: Floats) -> Floats:
        return np.pad(rows[:, :0:-1].cumsum(axis=1)[:, ::-1], ((0, 0), (0, 1)))

    pairs: Floats = one[:, None] * (other + later(other)) + later(one)[:, None] * other
    return pairs.reshape(-1, one.shape[1])


def parse(content: bytes) -> Document:
    root, foreign = parse_xml(content), ForeignNetwork()
    if root.tag != "smile":
        raise InputError("A GeNIe file starts with <smile>; this one does not.")
    elements = root.every("nodes/*")
    for element in elements:
        states = [state.get("id", "") for state in element.every("state")]
        variable = foreign.add(
            ForeignNode(element.get("id", ""), element.line, states, element.words("parents"))
        )
        if element.tag not in ("cpt", "deterministic", "noisymax"):
            raise variable.unsupported(
                {"equation": "continuous", "mau": "utility"}.get(element.tag, element.tag)
            )
        if element.get("dynamic"):
            raise variable.refusal("it is part of a dynamic network. Unroll that in GeNIe first.")
    for element in elements:
        _read_table(foreign, foreign[element.get("id", "")], element)

    for element in root.every("extensions/genie//node"):
        if described := foreign.get(element.get("id", "")):
            box = described.numbers(element.words("position"))
            centre = [str((box[at] + box[at + 2]) / 2) for at in (0, 1) if len(box) == 4]
            described.describe(element.findtext("name"), element.findtext("comment"), centre)
    foreign.notes += [
        saved_finding(each.get("node", ""), each.get("state", ""))
        for each in root.every("cases/case/evidence")
    ]
    heading = {"name": root.get("id"), "description": root.findtext("extensions/genie/comment")}
    return foreign.document(heading | _roles(foreign, root, elements))


def _read_table(foreign: ForeignNetwork, variable: ForeignNode, element: Located) -> None:
    if element.tag == "cpt":
        variable.values = variable.numbers(element.words("probabilities"))
    elif element.tag == "deterministic":
        variable.set_results(list(map(variable.place, element.words("resultingstates"))))
    else:
        read(
            foreign,
            variable,
            element.words("strengths"),
            variable.numbers(element.words("parameters")),
        )
    if len(faults := element.every("state[@fault='true']")) == 1:
        variable.fields["positive"] = faults[0].get("id")


def _roles(foreign: ForeignNetwork, root: Located, elements: list[Located]) -> Document:
    def marked(attribute: str, *values: str) -> list[str]:
        return [each.get("id", "") for each in elements if each.get(attribute) in values]

    targets = marked("diagtype", "target", "fault") or marked("target", "true")
    costs = {}
    for element in root.every("observationcost/node"):
        variable = foreign.find(element.get("id", ""), element.line, element.get("id", ""))
        amounts = set(variable.numbers(element.words("cost")))
        if len(amounts) != 1 or not min(amounts) >= 0:
            raise variable.refusal(
                "its cost is negative, missing, or depends on other nodes. Give it one cost."
            )
        costs[variable.id] = {"cost": amounts.pop()}
    tests = marked("diagtype", "observation")
    if costs and not tests:
        parents = {name for variable in foreign.values() for name in variable.parents}
        tests = [name for name in foreign if name in costs or name not in parents]
    return {
        "hypothesis": targets[0] if len(targets) == 1 else targets,
        "tests": [{"id": name, **costs.get(name, {})} for name in tests if name not in targets],
    }
