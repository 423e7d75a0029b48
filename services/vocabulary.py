"""The fixed sets of names. It imports nothing of ours, so that `--help` can list them at once."""

from typing import Literal, get_args

ExportFormat = Literal["json", "yaml", "csv", "xlsx", "bif", "xmlbif", "net", "xdsl"]
ModelFormat = Literal[ExportFormat, "dne", "cmpx"]
ResultFormat = Literal["csv", "xlsx", "case-uco"]
ModelKind = Literal["network", "framework", "module"]
Method = Literal["information-gain", "tornado", "missing-item"]
Action = Literal["test", "wait", "stop", "drop", "resolve"]
Role = Literal["reporter", "viewer", "analyst", "modeller", "admin"]
CaseStatus = Literal["open", "suspended", "closed"]
TestStatus = Literal["open", "ordered", "done", "unavailable"]
ChangeType = Literal[
    "assessment.updated", "advice.changed", "threshold.crossed", "conflict.detected", "case.erased"
]
EXPORTS: tuple[ExportFormat, ...] = get_args(ExportFormat)
FORMATS: tuple[ModelFormat, ...] = get_args(ModelFormat)
RESULT_FORMATS: tuple[ResultFormat, ...] = get_args(ResultFormat)
METHODS: tuple[Method, ...] = get_args(Method)
ROLES: tuple[Role, ...] = get_args(Role)
CASE_STATUSES: tuple[CaseStatus, ...] = get_args(CaseStatus)
TEST_STATUSES: tuple[TestStatus, ...] = get_args(TestStatus)
CHANGE_TYPES: tuple[ChangeType, ...] = get_args(ChangeType)
FRAMEWORK_SECTIONS = ("hypotheses", "exclusions", "indicators", "joints")
FREE_TEXT = ("exhibit", "note", "performed_by", "reason", "reference", "title")
# The fields that say how to carry a case over, and so mean nothing without a move.
MOVE_INSTRUCTIONS = ("map", "retract", "rename", "rename_sources")
QUEUES = ("assessments", "jobs", "long-jobs")


def plain(text: str) -> str:
    """Names that people type match whatever their letter case and spacing."""
    return " ".join(text.casefold().split())


def bare(text: str) -> str:
    """For runs, sources and exhibits, where `Run 1` and `run1` must not count as two."""
    return "".join(text.casefold().split())


# The format that each ending of a model file's name stands for.
SUFFIXES: dict[str, str] = {
    **{f".{name}": name for name in FORMATS},
    **{".yml": "yaml", ".tsv": "csv", ".dnet": "dne", ".oobn": "net"},
    **dict.fromkeys((".xml", ".bifxml", ".xbif"), "xmlbif"),
}
