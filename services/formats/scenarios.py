"""JSON Lines of findings: `{"findings": {NODE: STATE or {STATE: X}}}` on each line."""

from typing import Any

from schemas.events import Result
from schemas.fields import State, load
from services.errors import InputError, TooLargeError, within
from services.formats import json_text
from services.formats.text import decode
from services.reasoning.findings import Finding, read_finding
from services.reasoning.outline import Outline
from services.wording import quoted

LONGEST_LINE = 8 * 2**20
_NAME, _RESULT = State(), Result()


def read_scenario(outline: Outline, line: bytes) -> tuple[Any, list[Finding]]:
    """Return the line's `id`, if it has one, and its findings."""
    if len(line) > LONGEST_LINE:
        raise TooLargeError(f"The line is over the limit of {LONGEST_LINE // 2**20} MB.")
    scenario = json_text.parse(decode(line).rstrip())
    if not isinstance(scenario, dict) or not isinstance(scenario.get("findings"), dict):
        raise InputError('A scenario must be an object like {"findings": {"NODE": "STATE"}}.')
    for name in scenario.keys() - {"findings", "id"}:
        raise InputError(f"Unknown field {quoted(name)}; a scenario has `findings` and maybe `id`.")

    findings = []
    for node, given in scenario["findings"].items():
        result = given
        if not isinstance(given, str):
            with within("findings", node):
                result = load(_RESULT, given)
        findings.append(read_finding(outline, node, result, keep_open=True))
    if "id" not in scenario:
        return None, findings
    with within("id"):
        return load(_NAME, scenario["id"]), findings
