"""What a person must settle before a case's numbers can be trusted.

The texts go out in webhooks and bundles, so they hold no free text.
"""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from typing import Any, NamedTuple

from services.cases.moves import left_behind
from services.cases.register import Register, exhibit_of
from services.cases.state import CaseState
from services.messages import coded, joined, say
from services.reasoning.advice import advice
from services.reasoning.outline import Outline

SEVERAL_EXHIBITS = "several-exhibits"


class Attention(NamedTuple):
    """`events` has ids. Where one finding is in question, it is the first."""

    code: str
    text: str
    events: Sequence[str]


def attention_for(outline: Outline, state: CaseState, replaced: Container[str]) -> list[Attention]:
    """`replaced` has the nodes whose findings a what-if has set aside."""
    found = list(_doubted(state.register, replaced))
    if lost := left_behind(outline, state):
        found.append(Attention("left-behind", say("left-behind", nodes=lost), []))
    return [*found, *_several_exhibits(state.register, replaced)]


def with_attention(answer: dict[str, Any], attention: Sequence[Attention]) -> dict[str, Any]:
    """The numbers stay. Any advice gives way, unless it is already to resolve a conflict."""
    answer = {
        **answer,
        "attention": [each._asdict() | {"messages": coded(each.text)} for each in attention],
    }
    if attention and "advice" in answer and answer["advice"]["action"] != "resolve":
        more = say("more-to-settle", count=len(attention)) if len(attention) > 1 else None
        answer["advice"] = advice("resolve", joined(attention[0].text, more))
    return answer


def _doubted(register: Register, replaced: Container[str]) -> Iterator[Attention]:
    kinds = {
        "original-retracted": register.doubted(),
        "older-report": register.overtaken(),
        "counted-twice": register.doubled(),
    }
    for code, pairs in kinds.items():
        for (event, data), (other, _) in {pair[0].event.reference: pair for pair in pairs}.values():
            if data["node"] not in replaced:
                own = {"node": data["node"], "event": event.id, "sender": event.sender}
                text = say(code, **own, other_event=other.id, other_sender=other.sender)
                yield Attention(code, text, [event.id, other.id])


def _several_exhibits(register: Register, replaced: Container[str]) -> Iterator[Attention]:
    counts = Counter(node for node, _ in register.exhibits)
    events: dict[str, list[str]] = {n: [] for n in counts if counts[n] > 1 and n not in replaced}
    for reference, finding in register.in_force.items() if events else ():
        if finding["node"] in events and exhibit_of(finding):
            events[finding["node"]].append(reference.id)
    for node, ids in events.items():
        text = say(SEVERAL_EXHIBITS, node=node, count=counts[node])
        yield Attention(SEVERAL_EXHIBITS, text, ids)
