"""Analysis results in CASE/UCO JSON-LD.

Each `analysis:AnalyticResult` is one result. Its analysis's name is the test code, and its class,
or else its statement, is the result word.
"""

import warnings
from collections import defaultdict
from datetime import UTC
from typing import Any, NoReturn

from weighbridge.domain.lab_rows import LabFile, LabRow, fault_at, refuse_if_too_many
from weighbridge.domain.shapes import Document
from weighbridge.errors import InputError, within
from weighbridge.formats.sheets import cell_moment, cell_number
from weighbridge.formats.text import parse_json
from weighbridge.wording import listed, quoted

_UCO = "https://ontology.unifiedcyberontology.org/uco/"
ACTION, ANALYSIS, CORE = f"{_UCO}action/", f"{_UCO}analysis/", f"{_UCO}core/"
INVESTIGATION = "https://ontology.caseontology.org/case/investigation/Investigation"
_Resource = dict[str, list[Any]]


class _Graph:
    """Every node by its id, whether it was written inline, by reference, or in several pieces."""

    def __init__(self, expanded: list[Any]) -> None:
        self.nodes: dict[str, _Resource] = defaultdict(lambda: defaultdict(list))
        for item in expanded:
            self._add(item)

    def _add(self, item: Document) -> Any:
        if "@value" in item:
            return item["@value"]
        name = item.get("@id") or f"_:{id(item)}"
        self.nodes[name]["@type"] += item.get("@type", [])
        for key, values in item.items():
            if key in ("@graph", "@included", "@list") or not key.startswith("@"):
                self.nodes[name][key] += map(self._add, values)
        return name

    def of_type(self, kind: str) -> list[str]:
        return [name for name, node in self.nodes.items() if kind in node["@type"]]

    def follow(self, names: list[Any], *path: str) -> list[Any]:
        for key in path:
            found = (
                v for name in names if name in self.nodes for v in self.nodes[name].get(key, ())
            )
            names = list(
                dict.fromkeys(value for value in found if not isinstance(value, dict | list))
            )
        return names


def read(text: str) -> LabFile:
    graph = _Graph(_expand(parse_json(text)))
    names = graph.of_type(f"{ANALYSIS}AnalyticResult")
    if not names:
        raise InputError(f"The document has no {ANALYSIS}AnalyticResult. Check its `@context`.")
    refuse_if_too_many(len(names))
    case = _at_most_one(graph.follow(graph.of_type(INVESTIGATION), f"{CORE}name"), "investigation")
    producers = defaultdict(list)
    for analysis in graph.of_type(f"{ANALYSIS}Analysis"):
        for name in graph.follow([analysis], f"{ACTION}result"):
            producers[name].append(analysis)

    rows, faults = [], []
    for number, name in enumerate(names, 1):
        place = f"Result {number}" + ("" if name.startswith("_:") else f", {quoted(name)}")
        try:
            analyses = graph.follow([name], f"{ANALYSIS}originatingAnalysis") or producers[name]
            rows.append(_read(graph, analyses, LabRow(number, place, case, name, {})))
        except InputError as error:
            faults.append(fault_at(number, place, error))
    return LabFile(rows, faults)


def _read(graph: _Graph, analyses: list[str], row: LabRow) -> LabRow:
    name = row.report
    if name.startswith("_:"):
        raise InputError("It needs an `@id`, so that a result sent twice counts once.")
    classifications = graph.follow([name], f"{CORE}hasFacet", f"{ANALYSIS}classification")
    words = graph.follow(classifications, f"{ANALYSIS}class") or graph.follow(
        [name], f"{CORE}statement"
    )
    exhibits = graph.follow(analyses, f"{ACTION}object")
    confidences = graph.follow(classifications, f"{ANALYSIS}classificationConfidence")
    data: Document = {
        "code": _at_most_one(graph.follow(analyses, f"{CORE}name"), "analysis"),
        "result": _at_most_one(words, "class or statement"),
        "confidence": _at_most_one(confidences, "confidence"),
    }
    if data["code"] is None or data["result"] is None:
        raise InputError("It needs an analysis with a name, and a class or a statement.")
    if len(exhibits) == 1:
        data["exhibit"] = _at_most_one(
            graph.follow(exhibits, f"{CORE}name") or exhibits, "exhibit name"
        )
    if data["confidence"] is not None:
        with within("confidence"):
            data["confidence"] = cell_number(data["confidence"], ".")

    row = row._replace(data={key: value for key, value in data.items() if value is not None})
    if performers := graph.follow(analyses, f"{ACTION}performer", f"{CORE}name"):
        row = row._replace(performed_by=", ".join(map(str, performers)))
    if ended := _at_most_one(graph.follow(analyses, f"{ACTION}endTime"), "end time"):
        with within("end time"):
            row = row._replace(occurred_at=cell_moment(ended, None, UTC))
    return row


def _at_most_one(values: list[Any], what: str) -> str | None:
    if len(values) > 1:
        raise InputError(
            f"There is more than one {what}: {listed(values)}. Send only the one meant."
        )
    if values and "\0" in str(values[0]):
        raise InputError(f"The {what} holds the NUL character.")
    return str(values[0]) if values else None


def _expand(document: Any) -> list[Any]:
    from pyld import jsonld  # Every worker would otherwise wait for it at its start.

    fetched = []

    def refuse_to_fetch(url: str, *_: Any) -> NoReturn:
        fetched.append(url)
        raise jsonld.JsonLdError("Not fetched.", "jsonld.LoadDocumentError")

    try:
        if not isinstance(document, dict | list):
            raise InputError("A JSON-LD document must be an object or a list.")
        with warnings.catch_warnings(action="ignore"):
            return list(jsonld.expand(document, {"documentLoader": refuse_to_fetch}))
    except (jsonld.JsonLdError, ValueError, TypeError, KeyError, AttributeError) as error:
        if fetched:
            raise InputError(
                f"The context {quoted(fetched[0])} is not fetched. Write it inline."
            ) from None
        raise InputError(f"Not valid JSON-LD: {error.args[0] if error.args else error}") from None
