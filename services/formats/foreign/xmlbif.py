"""XMLBIF, version 0.3."""

from typing import Any

from services.errors import InputError
from services.formats.foreign import xml_tree
from services.formats.foreign.drafts import Draft, Drafts, saved_finding


def parse(content: bytes) -> dict[str, Any]:
    root, drafts = xml_tree.parse(content), Drafts()
    networks = root.every("network")
    if root.tag != "bif" or len(networks) != 1:
        raise InputError("XMLBIF 0.3 has one <NETWORK> inside <BIF>; this file does not.")

    def texts(element: xml_tree.Located, tag: str) -> list[str]:
        return [(each.text or "").strip() for each in element.every(tag)]

    for variable in networks[0].every("variable"):
        draft = drafts.add(
            Draft("".join(texts(variable, "name")), variable.line, texts(variable, "outcome"))
        )
        if variable.get("type", "nature").lower() not in ("nature", "discrete"):
            raise draft.unsupported(variable.get("type", ""))
        if variable.every("value"):
            raise draft.refusal("it lists <VALUE>, as XMLBIF did before 0.3. Save it as 0.3.")
        drafts.notes += filter(None, map(draft.read_property, texts(variable, "property")))
        drafts.notes += [
            saved_finding(draft.id, state) for state in texts(variable, "obs") if state
        ]
    for definition in (*networks[0].every("definition"), *networks[0].every("probability")):
        draft = drafts.give_table(
            " ".join(texts(definition, "for")), definition.line, texts(definition, "given")
        )
        draft.values = draft.numbers(" ".join(texts(definition, "table")).replace(",", " ").split())
    whole = Draft("", None)
    for text in texts(networks[0], "property"):
        whole.read_property(text)
    return drafts.document(
        {
            "name": "".join(texts(networks[0], "name")),
            "description": whole.fields.get("description"),
        }
    )
