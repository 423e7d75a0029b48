"""What to know of a valid model before a case relies on it."""

from typing import Any

from services.messages import coded
from services.reasoning.assessment import Assessor
from services.reasoning.gains import ROUNDING, uncertainty
from services.reasoning.model import Model
from services.reasoning.question import Question
from services.reasoning.survey import Survey


def check(model: Model, question: Question | None) -> dict[str, Any]:
    """With no question, the cost is that of every node's probabilities."""
    nodes = model.outline.nodes
    found: dict[str, Any] = {
        "nodes": len(nodes),
        "hypothesis": None,
        "tests": 0,
        "uninformative": [],
        "only_with_others": [],
        "not_tests": [],
        "zeros": [],
    }
    if question is None:
        survey = Survey(model, (), list(nodes), {})
    else:
        assessor = Assessor(model, question)
        survey, assessment = assessor.survey, assessor.assess([])
        found |= {"hypothesis": question.hypothesis, "tests": len(question.tests)}
        joined = {
            name
            for view in survey.views[: len(question.hypotheses)]
            for name, is_joined in zip(view.targets, view.inference.joined, strict=True)
            if is_joined
        }
        listed = {*question.hypotheses, *model.outline.hypotheses, *question.targets}
        found["not_tests"] = [name for name in model.outline.leaves if name not in listed]
        doubt = uncertainty(assessment["posteriors"][h].values() for h in question.hypotheses)
        for entry in assessment["ranking"]:
            if entry["test"] not in joined:
                found["uninformative"].append(entry["test"])
            elif entry["information_gain"] <= ROUNDING * doubt:
                found["only_with_others"].append(entry["test"])
        found["zeros"] = _zeros(assessment)
    entries = sum(view.inference.entries for view in survey.views)
    notes = {"notes": list(model.notes), "note_messages": list(map(coded, model.notes))}
    return found | {"entries": entries, "megabytes": entries * 8 / 1e6} | notes


def _zeros(assessment: dict[str, Any]) -> list[dict[str, Any]]:
    """States that the prior, or one result, makes impossible whatever else is found."""
    prior = assessment["prior"]
    zeros = [
        {"test": None, "result": None, "rules_out": [state for state, p in prior.items() if p == 0]}
    ]
    for entry in assessment["ranking"]:
        for result, outcome in entry["outcomes"].items():
            if outcome["probability"]:
                states = [
                    state for state, p in outcome["posterior"].items() if p == 0 < prior[state]
                ]
                zeros.append({"test": entry["test"], "result": result, "rules_out": states})
    return [each for each in zeros if each["rules_out"]]
