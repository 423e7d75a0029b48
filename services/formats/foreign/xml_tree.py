"""XML with no entities and no outside fetches, whose elements know their lines."""

from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from services.errors import InputError


class Located(Element):
    line = 0

    def every(self, path: str) -> list["Located"]:
        return [each for each in self.iterfind(path) if isinstance(each, Located)]

    def words(self, path: str) -> list[str]:
        return self.findtext(path, "").split()


def parse(content: bytes) -> Located:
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
