"""A source's report as a node of its own, so that its rates are tried like any table's entries."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from services.reasoning.findings import Evidence, Finding, combine
from services.reasoning.model import Part
from services.reasoning.outline import Node

MADE = "reported"


class WithReports(NamedTuple):
    """`reports` has the finding that each added node stands for."""

    part: Part
    evidence: Evidence
    reports: Mapping[str, Finding]


def with_reports(part: Part, findings: Sequence[Finding]) -> WithReports:
    nodes = part.outline.nodes
    linked = [each for each in findings if each.node in nodes]
    distinct = {each.observation: each for each in linked if each.source}.values()
    # No model's node can have a control character in its id.
    reports = {f"\nreport {number}": each for number, each in enumerate(distinct)}
    evidence = combine(each for each in linked if not each.source)
    if not reports:
        return WithReports(part, evidence, reports)
    added = {name: Node(name, (MADE, "other"), (each.node,)) for name, each in reports.items()}
    tables = [np.array([[rate, 1 - rate] for rate in each.weights]) for each in reports.values()]
    return WithReports(
        Part.of({**nodes, **added}, [*part.network.tables, *tables]),
        replace(evidence, states=evidence.states | dict.fromkeys(reports, MADE)),
        reports,
    )
