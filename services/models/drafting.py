"""The document that an upload asks for: a whole file, an edit, or a merge of modules."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from sqlalchemy import Connection

from services.errors import ClashError, InputError, NotFoundError, within
from services.formats.foreign.round_trip import as_edit_of
from services.formats.model_files import Base, check_document, read_with_base
from services.formats.writing import WRITERS
from services.messages import say
from services.models import library
from services.reasoning.authoring.editing import apply_edit
from services.reasoning.authoring.keyed import Keyed, from_keyed, to_keyed
from services.reasoning.authoring.rebasing import Choices, rebase
from services.reasoning.authoring.templates import merge_modules
from services.storage.database import Database
from services.vocabulary import plain


class Draft(NamedTuple):
    """`follows` is the revision that it was made to follow, if that matters.

    If others' changes have been merged in, `unmerged` is the document as its author made it.
    """

    document: dict[str, Any]
    follows: int | None = None
    unmerged: dict[str, Any] | None = None
    notes: Sequence[str] = ()


def draft(
    database: Database, agency: str, name: str, content: bytes, options: Mapping[str, Any]
) -> Draft:
    file, stated = read_with_base(content, options["format"]) if "format" in options else ({}, None)
    given = {"name": name} | {key: options[key] for key in options if key == "illustrative"}
    with database.read() as connection:
        if "modules" in options:
            return _merge(connection, agency, name, options)
        if "replaces" in options:
            return Draft(file | given, options["replaces"])
        number = options.get("base_revision") or _own_revision(connection, agency, name, stated)
        if options.get("strict"):
            _check_strictly(library.find(connection, agency, name).kind, file, number)
        if number is None:
            return Draft(file | given)
        pins = [library.pin(connection, agency, name, n, or_module=True) for n in (number, None)]
        documents = [library.document(connection, agency, pin) for pin in pins]

    base, current = map(to_keyed, documents)
    if base["kind"] != current["kind"]:
        raise ClashError(say("kind-changed", current=current["kind"]))
    if not file:
        with within("changes"):
            file = check_document(from_keyed(apply_edit(base, options["changes"])) | given)
    elif options["format"] not in WRITERS and base["kind"] == "network":
        file = as_edit_of(documents[0], file, options["format"])
    ours = file | given
    choices = Choices(*(set(options.get(field, ())) for field in Choices._fields))
    merged = rebase(base, to_keyed(ours), current, choices)
    with database.read() as connection:
        _refuse_retired_ids(connection, agency, name, _added(merged, base, current))
    return Draft(from_keyed(merged), pins[1].revision, ours if pins[0] != pins[1] else None)


def _own_revision(connection: Connection, agency: str, name: str, base: Base | None) -> int | None:
    """A file that was exported from another model has no base in this one."""
    with suppress(NotFoundError):
        if base and library.find(connection, agency, name, base.revision).digest.startswith(
            base.digest
        ):
            return base.revision
    return None


def _check_strictly(kind: str, document: Mapping[str, Any], base: int | None) -> None:
    if document["kind"] != kind:
        raise ClashError(say("other-kind", current=kind, given=document["kind"]))
    if base is None:
        raise InputError(say("no-base"))


def _added(merged: Keyed, *earlier: Keyed) -> dict[str, str]:
    """The label of each entry that can have findings, and that none of `earlier` has."""
    return {
        name: entry.get("label", "")
        for section in ("hypotheses", "indicators", "nodes")
        for name, entry in merged.get(section, {}).items()
        if all(name not in each.get(section, ()) for each in earlier)
    }


def _refuse_retired_ids(
    connection: Connection, agency: str, name: str, added: dict[str, str]
) -> None:
    """A case on an old revision would take its finding to whatever now has the id."""
    for revision, labels in library.labels_by_revision(connection, agency, name) if added else ():
        for node in added.keys() & labels.keys():
            if plain(added.pop(node)) != plain(labels[node] or ""):
                label = labels[node] or node
                raise InputError(say("id-retired", id=node, label=label, revision=revision))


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
