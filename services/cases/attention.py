"""What a person must settle before a case's numbers can be trusted.

The texts go out in webhooks and bundles, so they hold no free text.
"""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from typing import Any, NamedTuple

from services.cases.moves import left_behind
from services.cases.register import Register, exhibit_of
from services.cases.state import CaseState
from services.errors import listed, quoted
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
        text = (
            f"A move left behind what the case held about {listed(lost)}, such as an order or a "
            "source's rates. Move it to the same revision, and say under `rename` what each became."
        )
        found.append(Attention("left-behind", text, []))
    return [*found, *_several_exhibits(state.register, replaced)]


def with_attention(answer: dict[str, Any], attention: Sequence[Attention]) -> dict[str, Any]:
    """The numbers stay. Any advice gives way, unless it is already to resolve a conflict."""
    answer = {**answer, "attention": [each._asdict() for each in attention]}
    if attention and "advice" in answer and answer["advice"]["action"] != "resolve":
        more = f" There are {len(attention)} things to settle in all." * (len(attention) > 1)
        answer["advice"] = {"action": "resolve", "test": None, "reason": attention[0].text + more}
    return answer


def _doubted(register: Register, replaced: Container[str]) -> Iterator[Attention]:
    kinds = (
        (
            "original-retracted",
            register.doubted(),
            "corrects or repeats {}, whose result has been retracted. "
            "Retract it, or confirm it with a correction that has `restore`.",
        ),
        (
            "older-report",
            register.overtaken(),
            "replaced {}, which is a later report. Import the right one with `restore`.",
        ),
        (
            "counted-twice",
            register.doubled(),
            "corrects the same likelihood as {}, under another run, so they multiply. Retract one.",
        ),
    )
    for code, pairs, problem in kinds:
        for entry, other in {pair[0].event.reference: pair for pair in pairs}.values():
            if (node := entry.data["node"]) not in replaced:
                own, others = (
                    f"{quoted(e.event.id)} from {quoted(e.event.sender)}" for e in (entry, other)
                )
                text = f"Event {own} still counts for {quoted(node)}, but {problem.format(others)}"
                yield Attention(code, text, [entry.event.id, other.event.id])


def _several_exhibits(register: Register, replaced: Container[str]) -> Iterator[Attention]:
    counts = Counter(node for node, _ in register.exhibits)
    events: dict[str, list[str]] = {n: [] for n in counts if counts[n] > 1 and n not in replaced}
    for reference, finding in register.in_force.items() if events else ():
        if finding["node"] in events and exhibit_of(finding):
            events[finding["node"]].append(reference.id)
    for node, ids in events.items():
        text = (
            f"{quoted(node)} has results for {counts[node]} different exhibits, but a node is one "
            "test on one exhibit, so they are not weighed as separate facts. Correct the exhibit, "
            "retract one, or move to a model with a node for each."
        )
        yield Attention(SEVERAL_EXHIBITS, text, ids)
