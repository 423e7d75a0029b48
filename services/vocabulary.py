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
QUEUES = ("assessments", "jobs", "long-jobs")
