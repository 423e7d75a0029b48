"""JSON Lines: sets of findings to rank, and cases to triage."""

from typing import Annotated, Required

from weighbridge.domain.settings import Settings
from weighbridge.domain.shapes import Between, Document, FreeText, Name, Result, State
from weighbridge.errors import InputError, TooLargeError, within
from weighbridge.formats.text import decode, parse_json
from weighbridge.schemas.loader import checked
from weighbridge.wording import quoted

LONGEST_LINE = 8 * 2**20


class TriageCase(Settings, total=False):
    id: Required[Name]
    model: Required[Annotated[FreeText, Between(most=4_000)]]
    findings: dict[Name, Result]
    ordered: list[Name]


def read_scenario(line: bytes) -> tuple[str | None, Document]:
    """Return the line's `id`, if it has one, and its findings: each a state or a likelihood."""
    if len(line) > LONGEST_LINE:
        raise TooLargeError(f"The line is over the limit of {LONGEST_LINE // 2**20} MB.")
    scenario = parse_json(decode(line).rstrip())
    if not isinstance(scenario, dict) or not isinstance(scenario.get("findings"), dict):
        raise InputError('A scenario must be an object like {"findings": {"NODE": "STATE"}}.')
    for name in scenario.keys() - {"findings", "id"}:
        raise InputError(f"Unknown field {quoted(name)}; a scenario has `findings` and maybe `id`.")
    findings = scenario["findings"]
    for node, given in findings.items():
        if not isinstance(given, str):
            with within("findings", node):
                findings[node] = checked(Result, given)
    if "id" not in scenario:
        return None, findings
    with within("id"):
        return checked(State, scenario["id"]), findings
