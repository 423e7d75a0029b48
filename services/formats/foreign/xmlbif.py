"""XMLBIF, version 0.3."""

from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from weighbridge.domain.shapes import Document
from weighbridge.errors import InputError
from weighbridge.formats.foreign.network import ForeignNetwork, ForeignNode, saved_finding


class Located(Element):
    line = 0

    def every(self, path: str) -> list["Located"]:
        return [each for each in self.iterfind(path) if isinstance(each, Located)]

    def words(self, path: str) -> list[str]:
        return self.findtext(path, "").split()


def parse_xml(content: bytes) -> Located:
    """Tags and attribute names become lower case, and lose any namespace."""

    def element(tag: str, attributes: dict[str, str]) -> Located:
        made = Located(
            tag.rpartition("}")[2].lower(),
            {name.lower(): value for name, value in attributes.items()},
        )
        made.line = parser.parser.CurrentLineNumber
        return made

    parser: Any = DefusedXMLParser(target=TreeBuilder(element_factory=element))
    try:
        parser.feed(content)
        root: Located = parser.close()
    except DefusedXmlException:
        raise InputError("The XML declares entities, which are not allowed.") from None
    except (ParseError, LookupError, ValueError) as error:
        raise InputError(f"Not valid XML: {error}.") from None
    return root


def parse(content: bytes) -> Document:
    root, foreign = parse_xml(content), ForeignNetwork()
    networks = root.every("network")
    if root.tag != "bif" or len(networks) != 1:
        raise InputError("XMLBIF 0.3 has one <NETWORK> inside <BIF>; this file does not.")

    def texts(element: Located, tag: str) -> list[str]:
        return [(each.text or "").strip() for each in element.every(tag)]

    for variable in networks[0].every("variable"):
        node = foreign.add(
            ForeignNode("".join(texts(variable, "name")), variable.line, texts(variable, "outcome"))
        )
        if variable.get("type", "nature").lower() not in ("nature", "discrete"):
            raise node.unsupported(variable.get("type", ""))
        if variable.every("value"):
            raise node.refusal("it lists <VALUE>, as XMLBIF did before 0.3. Save it as 0.3.")
        foreign.notes += filter(None, map(node.read_property, texts(variable, "property")))
        foreign.notes += [
            saved_finding(node.id, state) for state in texts(variable, "obs") if state
        ]
    for definition in (*networks[0].every("definition"), *networks[0].every("probability")):
        node = foreign.give_table(
            " ".join(texts(definition, "for")), definition.line, texts(definition, "given")
        )
        node.values = node.numbers(" ".join(texts(definition, "table")).replace(",", " ").split())
    whole = ForeignNode("", None)
    for text in texts(networks[0], "property"):
        whole.read_property(text)
    return foreign.document(
        {
            "name": "".join(texts(networks[0], "name")),
            "description": whole.fields.get("description"),
        }
    )
