"""A case's messages as people read them, with labels for ids and names for principals."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from services.messages import BY_ID, Sentence, Wording, coded, for_people
from services.reasoning.outline import Outline
from services.wording import MOST_LISTED, moment


class Labels:
    """`names` has the principals that have one."""

    def __init__(self, outline: Outline, names: Mapping[str, str]) -> None:
        self.outline, self._names = outline, names
        labellers: dict[str, Callable[[str], str]] = {
            "node": outline.label,
            "state": outline.state_label,
            "source": outline.source_label,
            "name": lambda name: outline.source_label(outline.label(name)),
            "text": str,
        }
        claim = _in_quotes(lambda pair: outline.claim(*pair))

        def proposition(pair: Sequence[str]) -> str:
            return f"not “{outline.label(pair[0])}”" if outline.denies(*pair) else claim(pair)

        self._wording: Wording = {
            **BY_ID,
            **{kind: _in_quotes(label) for kind, label in labellers.items()},
            **{f"{kind}s": _several(_in_quotes(label), ", ") for kind, label in labellers.items()},
            **{
                "claim": claim,
                "either": _several(proposition, " or "),
                "given": _several(claim, ", "),
            },
            **{"person": self.person, "time": moment},
        }

    def person(self, principal: str) -> str:
        return self._names.get(principal, principal)

    def word(self, text: str) -> str:
        return for_people(coded(text), self._wording)

    def stored(self, text: str, sentences: Sequence[Sentence] | None) -> str:
        """What 0.1.0 stored has no codes."""
        return for_people(sentences, self._wording) if sentences else text


def _in_quotes(label: Callable[[Any], str]) -> Callable[[Any], str]:
    return lambda value: f"“{label(value)}”"


def _several(one: Callable[[Any], str], separator: str) -> Callable[[Sequence[Any]], str]:
    def word(values: Sequence[Any]) -> str:
        more = " and more" * (len(values) > MOST_LISTED)
        return separator.join(map(one, values[:MOST_LISTED])) + more

    return word
