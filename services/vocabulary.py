"""The fixed sets of names. This module imports nothing, so that `--help` can list them at once."""

EXPORTS = ("json", "yaml", "csv", "xlsx", "bif", "xmlbif", "net", "xdsl")
FORMATS = (*EXPORTS, "dne", "cmpx")
METHODS = ("information-gain", "tornado", "missing-item")
ROLES = ("reporter", "viewer", "analyst", "modeller", "admin")
CASE_STATUSES = ("open", "suspended", "closed")
TEST_STATUSES = ("open", "ordered", "done", "unavailable")
RESULT_FORMATS = ("csv", "xlsx", "case-uco")
CHANGE_TYPES = (
    "assessment.updated",
    "advice.changed",
    "threshold.crossed",
    "conflict.detected",
    "case.erased",
)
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
