"""The document that an upload asks for: a whole file, an edit, or a merge of modules."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection

from services.errors import ClashError, within
from services.formats.model_files import check_document, read_document
from services.models import library
from services.reasoning.authoring.editing import apply_edit, rebase
from services.reasoning.authoring.keyed import from_keyed, to_keyed
from services.reasoning.authoring.templates import merge_modules
from services.storage.database import Database


class Draft(NamedTuple):
    """`follows` is the revision that it was made to follow, if that matters."""

    document: dict[str, Any]
    follows: int | None = None
    rebased: bool = False
    notes: Sequence[str] = ()


def draft(
    database: Database, agency: str, name: str, content: bytes, options: Mapping[str, Any]
) -> Draft:
    document = (
        read_document(content, options["format"]) | {"name": name} if "format" in options else {}
    )
    if "illustrative" in options:
        document["illustrative"] = options["illustrative"]
    with database.read() as connection:
        if "modules" in options:
            return _merge(connection, agency, name, options)
        if "base_revision" not in options:
            return Draft(document)
        pins = [
            library.pin(connection, agency, name, number, or_module=True)
            for number in (options["base_revision"], None)
        ]
        base, current = (to_keyed(library.document(connection, agency, pin)) for pin in pins)

    if not document:
        with within("changes"):
            document = check_document(
                from_keyed(apply_edit(base, options["changes"])) | {"name": name}
            )
    merged = from_keyed(rebase(base, to_keyed(document), current))
    return Draft(merged, pins[1].revision, rebased=pins[0] != pins[1])


def _merge(connection: Connection, agency: str, name: str, options: Mapping[str, Any]) -> Draft:
    modules = []
    for index, module in enumerate(options["modules"]):
        with within("modules", index):
            pin = library.pin(
                connection, agency, module["model"], module.get("revision"), or_module=True
            )
        title = f"{pin.name} (revision {pin.revision})"
        modules.append((title, library.document(connection, agency, pin), module.get("for_each")))
    document, disagreements = merge_modules(modules)
    if disagreements and not options["prefer_first"]:
        raise ClashError(
            f"The modules disagree, first here: {disagreements[0]['text']} "
            "Settle these, or set `prefer_first`.",
            disagreements=disagreements,
        )
    notes = [f"Merged from {', '.join(title for title, *_ in modules)}."]
    notes += [f"The first was kept: {each['text']}" for each in disagreements]
    return Draft(check_document(document | {"name": name}), notes=notes)
