"""A model as an SVG picture."""

from graphlib import TopologicalSorter
from statistics import fmean
from textwrap import wrap
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from weighbridge.domain.model import CompiledModel
from weighbridge.formats.text import NOT_IN_XML

WIDTH, HEIGHT, GAP = 136, 48, 24
Places = dict[str, tuple[float, float]]


def draw(
    model: CompiledModel, saved: Places, hypotheses: tuple[str, ...], tests: set[str]
) -> bytes:
    """The saved positions are used if every node has one of its own."""
    nodes = model.outline.nodes
    parents: dict[str, list[str]] = {name: [] for name in nodes}
    for node in (
        node for part in model.parts for node in part.outline.nodes.values() if node.id in nodes
    ):
        parents[node.id] += _shown_parents(model, node.id, node.parents)
    places = (
        _spread(saved) if len(set(saved.values())) == len(nodes) <= 1_000 else _layered(parents)
    )
    xs, ys = zip(*places.values(), strict=True)
    left, top = min(xs) - WIDTH / 2 - GAP, min(ys) - HEIGHT / 2 - GAP
    size = (max(xs) - left + WIDTH / 2 + GAP, max(ys) - top + HEIGHT / 2 + GAP)
    svg = Element(
        "svg",
        xmlns="http://www.w3.org/2000/svg",
        viewBox="{:.0f} {:.0f} {:.0f} {:.0f}".format(left, top, *size),
    )
    svg.attrib |= {
        "font-family": "sans-serif",
        "font-size": "12",
        "text-anchor": "middle",
        "style": "background:white",
    }
    _add(svg, "title", model.name)
    arrow = _add(
        svg,
        "marker",
        id="arrow",
        viewBox="0 0 10 10",
        refX=10,
        refY=5,
        markerWidth=8,
        markerHeight=8,
        orient="auto",
    )
    _add(arrow, "path", d="M0 0L10 5L0 10z", fill="#555")
    for name, (x, y) in places.items():
        for dx, dy in (
            (places[parent][0] - x, places[parent][1] - y)
            for parent in dict.fromkeys(parents[name])
        ):
            edge = 1 / max(abs(dx) / WIDTH * 2, abs(dy) / HEIGHT * 2)
            line = _add(
                svg, "line", x1=x + dx, y1=y + dy, x2=x + dx * edge, y2=y + dy * edge, stroke="#555"
            )
            line.set("marker-end", "url(#arrow)")
    for name, (x, y) in places.items():
        role, fill = (
            ("hypothesis", "#ffe2a8")
            if name in hypotheses
            else ("test", "#d6e8fa")
            if name in tests
            else ("node", "#f3f3f3")
        )
        group = _add(svg, "g")
        _add(group, "title", f"{name} ({role}): {', '.join(nodes[name].states)}")
        _add(
            group,
            "rect",
            x=x - WIDTH / 2,
            y=y - HEIGHT / 2,
            width=WIDTH,
            height=HEIGHT,
            rx=2 if role == "test" else 16,
            fill=fill,
            stroke="#333",
        )
        lines = wrap(nodes[name].label or name, 19, max_lines=3, placeholder="...")
        for number, text in enumerate(lines):
            _add(group, "text", text, x=x, y=y + 11 + 14 * (number - len(lines) / 2))
    return ElementTree.tostring(svg, "unicode").encode()


def _shown_parents(model: CompiledModel, name: str, parents: Any) -> list[str]:
    """A framework's helper nodes are not drawn; their own parents stand in."""
    shown, pending = [], list(parents)
    for parent in pending:
        if parent in model.outline.nodes:
            shown += [parent] * (parent != name)
        else:
            pending += model.part_of(parent).outline.nodes[parent].parents
    return shown


def _add(parent: Element, tag: str, text: str = "", **attributes: Any) -> Element:
    made = SubElement(
        parent,
        tag,
        {
            name: value if isinstance(value, str) else f"{value:.1f}"
            for name, value in attributes.items()
        },
    )
    made.text = NOT_IN_XML.sub(" ", text)
    return made


def _spread(saved: Places) -> Places:
    """Scaled up until our boxes do not overlap, within reason."""
    points = list(saved.values())
    gaps = (
        max(abs(a[0] - b[0]) / (WIDTH + GAP), abs(a[1] - b[1]) / (HEIGHT + GAP))
        for at, a in enumerate(points)
        for b in points[:at]
    )
    scale = 1 / min(1, max(0.25, min(gaps, default=1)))
    return {name: (x * scale, y * scale) for name, (x, y) in saved.items()}


def _layered(parents: dict[str, list[str]]) -> Places:
    """Each node goes below its parents, and as near to them as its row allows."""
    sorter, places, y = TopologicalSorter(parents), Places(), 0.0
    sorter.prepare()
    while row := sorter.get_ready():
        ordered = sorted(
            row, key=lambda name: fmean([places[each][0] for each in parents[name]] or [0])
        )
        for at, name in enumerate(ordered):
            places[name] = ((at - len(row) / 2) * (WIDTH + GAP), y + 6 * len(row))
        y += 2 * HEIGHT + 6 * len(row)
        sorter.done(*row)
    return places
