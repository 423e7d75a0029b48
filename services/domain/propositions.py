"""The two propositions that a likelihood ratio compares."""

from collections.abc import Callable, Mapping, Sequence

from weighbridge.domain.outline import Node
from weighbridge.errors import InputError, within
from weighbridge.messages import say
from weighbridge.wording import percents, quoted

# A state of the hypothesis, or any of several.
Proposition = str | tuple[str, ...]
Propositions = tuple[Proposition, Proposition]
Stated = Sequence[str | Sequence[str]]
_MOST_STATES_NAMED = 4


def states_of(proposition: str | Sequence[str]) -> Sequence[str]:
    return (proposition,) if isinstance(proposition, str) else proposition


def _of_states(states: Sequence[str]) -> Proposition:
    return states[0] if len(states) == 1 else tuple(states)


def default_propositions(node: Node) -> Propositions:
    """From the model alone: a pair chosen after the results could hide what they show."""
    if node.positive and node.negative:
        return node.positive, node.negative
    return node.states[0], _of_states(node.states[1:])


def read_propositions(node: Node, stated: Stated) -> Propositions:
    """Check them against the hypothesis, and spell them as the model does."""
    side_of: dict[str, int] = {}
    with within("propositions"):
        sides = [node.spelled(states_of(proposition)) for proposition in stated]
        for side, states in enumerate(sides):
            for state in states:
                if side_of.get(state) == side:
                    raise InputError(f"{quoted(state)} is listed twice.")
                if side_of.setdefault(state, side) != side:
                    raise InputError(say("in-both-propositions", state=state))
    first, second = map(_of_states, sides)
    return first, second


def _abridged(proposition: str | Sequence[str]) -> tuple[Sequence[str], int]:
    """The states to name, and how many more there are."""
    states = states_of(proposition)
    shown = states if len(states) <= _MOST_STATES_NAMED else states[: _MOST_STATES_NAMED - 1]
    return shown, len(states) - len(shown)


def in_words(proposition: str | Sequence[str], name: Callable[[str], str] = str) -> str:
    """Such as `B or unknown`."""
    shown, more = _abridged(proposition)
    return " or ".join([*map(name, shown), *[f"any of {more:,} more states"] * bool(more)])


def as_claim(proposition: str | Sequence[str], hypothesis: str) -> str:
    """Such as `Offender=B or Offender=unknown`."""
    shown, more = _abridged(proposition)
    claims = [[hypothesis, state] for state in shown]
    if more:
        return say("long-proposition", claims=claims, more=more)
    return say("proposition", claims=claims)


def total(by_state: Mapping[str, float], proposition: str | Sequence[str]) -> float:
    return sum(by_state[state] for state in states_of(proposition))


def percent_of(distribution: Mapping[str, float], proposition: str | Sequence[str]) -> str:
    named = set(states_of(proposition))
    inside = total(distribution, proposition)
    outside = total(distribution, [state for state in distribution if state not in named])
    return percents({"inside": inside / (inside + outside), "outside": outside})["inside"]
