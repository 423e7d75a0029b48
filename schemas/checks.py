"""Rules that take more than one field. Each gets what the fields have loaded, and may add to it."""

from collections.abc import Callable, Mapping
from typing import NamedTuple
from zoneinfo import ZoneInfo

from marshmallow import ValidationError

from weighbridge.domain.documents import ModelFile, Rates, SourceEntry
from weighbridge.domain.events import (
    RECORDED,
    REPORTED,
    RETRACTED,
    SOURCE_UPDATED,
    TEST_UPDATED,
    UPDATED,
    CaseFields,
    FindingRecorded,
    FindingRetracted,
    Move,
    MovedFinding,
    Opening,
    SourceRated,
    SourceReported,
    TestUpdated,
)
from weighbridge.domain.findings import RATE_FIELDS
from weighbridge.domain.lab_rows import ImportOptions
from weighbridge.domain.shapes import Document
from weighbridge.schemas.requests import UploadOptions
from weighbridge.vocabulary import FRAMEWORK_SECTIONS, MOVE_INSTRUCTIONS


class Combined(NamedTuple):
    """One object that has the fields of several types."""

    name: str
    parts: tuple[type, ...]


NEW_CASE = Combined("NewCase", (Opening, CaseFields))
_CASE_UPDATED = Combined("CaseUpdated", (CaseFields, Move))
_SOURCE_UPDATED = Combined("SourceUpdated", (SourceRated, Rates))
EVENT_DATA: Mapping[str, type | Combined] = {
    RECORDED: FindingRecorded,
    RETRACTED: FindingRetracted,
    REPORTED: SourceReported,
    SOURCE_UPDATED: _SOURCE_UPDATED,
    TEST_UPDATED: TestUpdated,
    UPDATED: _CASE_UPDATED,
}


def _need_one_of(data: Document, *names: str, hint: str = "") -> None:
    given = [name for name in names if name in data]
    if len(given) != 1:
        either = " or ".join(f"`{name}`" for name in names)
        problem = f"Give {either}{', not both.' if given else f'. {hint}'}".strip()
        raise ValidationError(problem, (given or names[:1])[-1])


def _a_test_and_a_result(data: Document) -> None:
    if data.get("inconclusive") is False:
        raise ValidationError("Give true, or leave it out.", "inconclusive")
    _need_one_of(data, "node", "code")
    results = {
        "node": ("state", "likelihood", "inconclusive"),
        "code": ("result", "likelihood_ratio"),
    }
    own, other = ("code", "node") if "code" in data else ("node", "code")
    for name in data.keys() & {*results[other], *["confidence"] * (own == "node")}:
        raise ValidationError(f"This goes with `{other}`, not with `{own}`.", name)
    if "inconclusive" not in data:
        hint = "For a test with no result, send `inconclusive` or `test.updated`."
        _need_one_of(data, *results[own][:2], hint=hint)
    elif "state" in data or "likelihood" in data:
        raise ValidationError("A test that was inconclusive has no result.", "inconclusive")


def _a_change_of_a_test(data: Document) -> None:
    _need_one_of(data, "test", "code")
    if "status" not in data and "cost" not in data:
        raise ValidationError("Give `status`, `cost` or both.", "status")


def _a_change_of_a_case(data: Document) -> None:
    if not data:
        raise ValidationError("Give at least one field to change.")
    if "model" not in data and "revision" not in data:
        for name in data.keys() & MOVE_INSTRUCTIONS:
            raise ValidationError("This goes only with `model` or `revision`.", name)


def _not_both(one: str, other: str) -> Callable[[Document], None]:
    def check(data: Document) -> None:
        if one in data and other in data:
            raise ValidationError(f"Give `{one}` or `{other}`, not both.", other)

    return check


def _one_form_of_rates(data: Document) -> None:
    given = data.keys() & RATE_FIELDS
    if given == {"says"} and not isinstance(data["says"], dict):
        raise ValidationError("Give a row for each real state, by its name.", "says")
    if given not in ({"true_positive", "false_positive"}, {"says"}):
        raise ValidationError("Give `true_positive` and `false_positive`, or else `says`.")


def _rates_if_any(data: Document) -> None:
    if data.keys() & RATE_FIELDS:
        _one_form_of_rates(data)


def _settle_kind(document: Document) -> Document:
    kind = document.get("kind", "framework" if "hypotheses" in document else "network")
    foreign = {"network": FRAMEWORK_SECTIONS, "framework": ("nodes",), "module": ()}[kind]
    for section in foreign:
        if any(section in each for each in (document, *document.get("repeat", ()))):
            raise ValidationError(f"A {kind} cannot have these.", section)
    document.pop("based_on", None)
    return {"kind": kind, **document}


def _a_known_zone(options: Document) -> None:
    try:
        ZoneInfo(options.get("timezone", "UTC"))
    except (KeyError, ValueError, OSError, TypeError):
        problem = "Give a zone's IANA name, such as Europe/Amsterdam."
        raise ValidationError(problem, "timezone") from None


CHECKS: Mapping[type | Combined, Callable[[Document], Document | None]] = {
    FindingRecorded: _a_test_and_a_result,
    TestUpdated: _a_change_of_a_test,
    MovedFinding: _not_both("state", "likelihood"),
    _CASE_UPDATED: _a_change_of_a_case,
    _SOURCE_UPDATED: _one_form_of_rates,
    Rates: _one_form_of_rates,
    SourceEntry: _rates_if_any,
    ModelFile: _settle_kind,
    ImportOptions: _a_known_zone,
    UploadOptions: _not_both("base_revision", "replaces"),
}
