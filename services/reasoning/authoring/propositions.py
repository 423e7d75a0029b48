"""A model's propositions name states, not a node, so they must not outlast their hypothesis."""

from collections.abc import Mapping
from typing import Any

from services.reasoning.authoring.keyed import to_keyed
from services.reasoning.outline import Outline


def subject(keyed: Mapping[str, Any]) -> Any:
    """The first hypothesis of a document, which its propositions are about; or None."""
    if named := keyed.get("hypothesis"):
        return named[0] if isinstance(named, list | tuple) else named
    hypotheses = _entries(keyed, "hypotheses")
    main = [name for name, entry in hypotheses.items() if "alternative_to" not in entry]
    first = next(iter(main or hypotheses), None)
    for name, group in _entries(keyed, "exclusions").items():
        if isinstance(group.get("hypotheses"), list) and first in group["hypotheses"]:
            return name
    return first


def _entries(keyed: Mapping[str, Any], section: str) -> dict[str, dict[str, Any]]:
    """An edited document is checked only later, so it may have any shape."""
    entries = keyed[section].items() if isinstance(keyed.get(section), dict) else ()
    return {name: entry for name, entry in entries if isinstance(entry, dict)}


def with_propositions(outline: Outline, made: dict[str, Any]) -> dict[str, Any]:
    """Give a model's propositions to a document made from it, if that asks the same question."""
    if outline.propositions and subject(to_keyed(made)) == outline.choose_hypotheses(None)[0]:
        return {**made, "propositions": outline.propositions}
    return made
