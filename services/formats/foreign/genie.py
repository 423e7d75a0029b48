"""GeNIe's XDSL format."""

from typing import Any

from services.errors import InputError
from services.formats.foreign import noisy_max, xml_tree
from services.formats.foreign.drafts import Draft, Drafts, saved_finding
from services.formats.foreign.xml_tree import Located


def parse(content: bytes) -> dict[str, Any]:
    root, drafts = xml_tree.parse(content), Drafts()
    if root.tag != "smile":
        raise InputError("A GeNIe file starts with <smile>; this one does not.")
    elements = root.every("nodes/*")
    for element in elements:
        states = [state.get("id", "") for state in element.every("state")]
        draft = drafts.add(
            Draft(element.get("id", ""), element.line, states, element.words("parents"))
        )
        if element.tag not in ("cpt", "deterministic", "noisymax"):
            raise draft.unsupported(
                {"equation": "continuous", "mau": "utility"}.get(element.tag, element.tag)
            )
        if element.get("dynamic"):
            raise draft.refusal("it is part of a dynamic network. Unroll that in GeNIe first.")
    for element in elements:
        _read_table(drafts, drafts[element.get("id", "")], element)

    for element in root.every("extensions/genie//node"):
        if described := drafts.get(element.get("id", "")):
            box = described.numbers(element.words("position"))
            centre = [str((box[at] + box[at + 2]) / 2) for at in (0, 1) if len(box) == 4]
            described.describe(element.findtext("name"), element.findtext("comment"), centre)
    drafts.notes += [
        saved_finding(each.get("node", ""), each.get("state", ""))
        for each in root.every("cases/case/evidence")
    ]
    heading = {"name": root.get("id"), "description": root.findtext("extensions/genie/comment")}
    return drafts.document(heading | _roles(drafts, root, elements))


def _read_table(drafts: Drafts, draft: Draft, element: Located) -> None:
    if element.tag == "cpt":
        draft.values = draft.numbers(element.words("probabilities"))
    elif element.tag == "deterministic":
        draft.set_results(list(map(draft.place, element.words("resultingstates"))))
    else:
        noisy_max.read(
            drafts, draft, element.words("strengths"), draft.numbers(element.words("parameters"))
        )
    if len(faults := element.every("state[@fault='true']")) == 1:
        draft.fields["positive"] = faults[0].get("id")


def _roles(drafts: Drafts, root: Located, elements: list[Located]) -> dict[str, Any]:
    def marked(attribute: str, *values: str) -> list[str]:
        return [each.get("id", "") for each in elements if each.get(attribute) in values]

    targets = marked("diagtype", "target", "fault") or marked("target", "true")
    costs = {}
    for element in root.every("observationcost/node"):
        draft = drafts.find(element.get("id", ""), element.line, element.get("id", ""))
        amounts = set(draft.numbers(element.words("cost")))
        if len(amounts) != 1 or not min(amounts) >= 0:
            raise draft.refusal(
                "its cost is negative, missing, or depends on other nodes. Give it one cost."
            )
        costs[draft.id] = {"cost": amounts.pop()}
    tests = marked("diagtype", "observation")
    if costs and not tests:
        parents = {name for draft in drafts.values() for name in draft.parents}
        tests = [name for name in drafts if name in costs or name not in parents]
    return {
        "hypothesis": targets[0] if len(targets) == 1 else targets,
        "tests": [{"id": name, **costs.get(name, {})} for name in tests if name not in targets],
    }
