"""Finds a set of findings that cannot hold together, and from which none can be spared."""

from typing import Any

from services.messages import say
from services.reasoning.advice import advice
from services.reasoning.findings import Evidence
from services.reasoning.survey import Survey


def report_conflict(survey: Survey, evidence: Evidence) -> dict[str, Any]:
    nodes = minimal_conflict(survey, evidence)
    if len(nodes) == 1 and _disagree(survey, evidence, nodes[0]):
        reason = say("results-disagree", nodes=nodes)
    else:
        reason = say("impossible-together" if len(nodes) > 1 else "impossible", nodes=nodes)
    return {
        "status": "conflict",
        "posteriors": None,
        "ranking": None,
        "conflict": {"nodes": nodes, "events": []},
        "advice": advice("resolve", reason),
    }


def _disagree(survey: Survey, evidence: Evidence, node: str) -> bool:
    """Whether a node's findings contradict each other, whatever the model's numbers."""
    states, runs = survey.model.outline.nodes[node].states, evidence.likelihoods.get(node, ())
    return node in evidence.clashes or not any(
        evidence.states.get(node, state) == state and all(run[place] for run in runs)
        for place, state in enumerate(states)
    )


def minimal_conflict(survey: Survey, evidence: Evidence) -> list[str]:
    """The nodes of one minimal clash, in model order. The evidence must be impossible."""
    if evidence.clashes:
        return [min(evidence.clashes, key=survey.model.outline.position.__getitem__)]

    def impossible(nodes: list[str]) -> bool:
        return survey.beliefs(evidence.on(set(nodes))) is None

    def needed(kept: list[str], suspects: list[str]) -> list[str]:
        """The fewest suspects that clash beside `kept`, which alone does not; found by halving."""
        if len(suspects) == 1:
            return suspects
        first, second = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
        if impossible(kept + first):
            return needed(kept, first)
        from_second = needed(kept + first, second)
        if impossible(kept + from_second):
            return from_second
        return needed(kept + from_second, first) + from_second

    found = evidence.states.keys() | evidence.likelihoods.keys()
    return needed([], sorted(found, key=survey.model.outline.position.__getitem__))
