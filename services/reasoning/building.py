"""From a model's document, of either kind, to a checked model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from services.errors import InputError, within
from services.reasoning.authoring.keyed import by_id
from services.reasoning.authoring.templates import expand
from services.reasoning.framework.compiling import compile_framework
from services.reasoning.model import Model
from services.reasoning.network_model import compile_network
from services.reasoning.outline import Outline, in_working_order
from services.reasoning.propositions import read_propositions
from services.reasoning.sources import check_source


def build_model(document: Mapping[str, Any]) -> Model:
    """`document` has the shape that `schemas.models.ModelFileSchema` loads."""
    kind = document.get("kind", "network")
    if kind == "module":
        raise InputError("A module is only part of a model. Merge it into one first.", "kind")
    document = expand(document)
    outline, parts, notes = (compile_framework if kind == "framework" else compile_network)(
        document
    )
    outline = _with_choices(outline, document)
    notes = [*document.get("notes", ()), *notes]
    return Model(document["name"], document.get("illustrative", True), outline, parts, notes)


def _with_choices(outline: Outline, document: Mapping[str, Any]) -> Outline:
    """Add what both kinds of model may say of their hypothesis, tests and sources."""
    outline = replace(
        outline,
        hypothesis=document.get("hypothesis", outline.hypothesis),
        exclusive=document.get("exclusive", []),
        sources=by_id(document, "sources"),
        **{field: document.get(field, {}) for field in ("scale", "samples", "setups")},
    )
    with within("hypothesis"):
        hypotheses = () if outline.hypothesis is None else outline.choose_hypotheses(None)
    if "propositions" in document:
        if not hypotheses:
            raise InputError("A model with propositions needs a `hypothesis`.", "propositions")
        named = read_propositions(outline.nodes[hypotheses[0]], document["propositions"])
        outline = replace(outline, propositions=named)
    for index, rivals in enumerate(outline.exclusive):
        with within("exclusive", index):
            outline.choose_tests([{"id": name} for name in rivals], hypotheses)
    for index, source in enumerate(outline.sources.values()):
        with within("sources", index):
            check_source(outline, source)
    if "tests" not in document:
        return outline
    with within("tests"):
        tests = outline.choose_tests(document["tests"], hypotheses)
        in_working_order(tests, outline.samples, outline.setups)
    return replace(outline, tests=tests)
