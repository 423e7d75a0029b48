"""A worker's side of models: the revision that an upload asks for, and loading a stored one."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import msgspec
from cachetools import LRUCache, cached

from weighbridge.analysis.inference import Reasoner
from weighbridge.authoring.addresses import KeyedDocument, from_keyed, to_keyed
from weighbridge.authoring.compiler import build_model
from weighbridge.authoring.edits import apply_edit
from weighbridge.authoring.modules import merge_modules
from weighbridge.authoring.rebase import Choices, rebase
from weighbridge.domain.documents import ModelFile, Pin, StoredRevision
from weighbridge.domain.model import CompiledModel
from weighbridge.domain.outline import Outline
from weighbridge.errors import ClashError, InputError, NotFoundError, within
from weighbridge.formats.exports import WRITERS
from weighbridge.formats.foreign.round_trip import as_edit_of
from weighbridge.formats.model_files import Base, check_document, read_with_base
from weighbridge.messages import joined, say
from weighbridge.schemas.requests import Edit, Merge, UploadOptions
from weighbridge.storage import models
from weighbridge.storage.database import Connection, Database
from weighbridge.storage.models import NewRevision, prepare_revision
from weighbridge.storage.uploads import Upload
from weighbridge.vocabulary import plain


class Draft(NamedTuple):
    """`follows` is the revision that it was made to follow, if that matters.

    If others' changes have been merged in, `unmerged` is the document as its author made it.
    """

    document: ModelFile
    follows: int | None = None
    unmerged: ModelFile | None = None
    notes: Sequence[str] = ()


def prepare_model(database: Database, upload: Upload) -> Callable[[Connection], StoredRevision]:
    agency, name = upload.caller.agency, upload.name
    kind: Any = (
        Merge
        if "modules" in upload.options
        else Edit
        if "changes" in upload.options
        else UploadOptions
    )
    asked: Merge | Edit | UploadOptions = msgspec.convert(upload.options, kind)
    if isinstance(asked, Merge):
        draft = _merged(database, agency, name, asked)
    elif isinstance(asked, Edit):
        draft = _rebased(
            database, agency, name, asked.base_revision, asked, partial(_edited, name, asked)
        )
    else:
        draft = _from_file(database, agency, name, upload.content, asked)
    outline, notes = _check(draft)
    return prepare_revision(
        upload.caller, NewRevision(draft.document, outline, notes, asked.message, draft.follows)
    )


def _from_file(
    database: Database, agency: str, name: str, content: bytes, asked: UploadOptions
) -> Draft:
    file, stated = read_with_base(content, asked.format)

    def as_asked(document: ModelFile) -> ModelFile:
        is_illustrative = (
            document["illustrative"] if asked.illustrative is None else asked.illustrative
        )
        return {**document, "name": name, "illustrative": is_illustrative}

    def from_base(base: ModelFile) -> ModelFile:
        is_foreign = asked.format not in WRITERS and base["kind"] == "network"
        return as_asked(as_edit_of(base, file, asked.format) if is_foreign else file)

    if asked.replaces is not None:
        return Draft(as_asked(file), asked.replaces)
    with database.read() as connection:
        number = asked.base_revision or _own_revision(connection, agency, name, stated)
        if asked.strict:
            _check_strictly(models.find(connection, agency, name).kind, file, number)
    return (
        Draft(as_asked(file))
        if number is None
        else _rebased(database, agency, name, number, asked, from_base)
    )


def _edited(name: str, edit: Edit, base: ModelFile) -> ModelFile:
    with within("changes"):
        return check_document(
            {**from_keyed(apply_edit(to_keyed(base), edit.changes)), "name": name}
        )


def _rebased(
    database: Database,
    agency: str,
    name: str,
    number: int,
    asked: Edit | UploadOptions,
    change: Callable[[ModelFile], ModelFile],
) -> Draft:
    """`change` makes its author's document from revision `number`. Others' changes are added."""
    with database.read() as connection:
        pins = [models.pin(connection, agency, name, n, or_module=True) for n in (number, None)]
        documents = [models.document(connection, agency, pin) for pin in pins]
    base, current = map(to_keyed, documents)
    if base["kind"] != current["kind"]:
        raise ClashError(say("kind-changed", current=current["kind"]))
    ours = change(documents[0])
    merged = rebase(
        base, to_keyed(ours), current, Choices(set(asked.keep_yours), set(asked.keep_current))
    )
    with database.read() as connection:
        _refuse_retired_ids(connection, agency, name, _added(merged, base, current))
    return Draft(from_keyed(merged), pins[1].revision, ours if pins[0] != pins[1] else None)


def _merged(database: Database, agency: str, name: str, asked: Merge) -> Draft:
    modules = []
    with database.read() as connection:
        for index, module in enumerate(asked.modules):
            with within("modules", index):
                pin = models.pin(connection, agency, module.model, module.revision, or_module=True)
            title = f"{pin.name} (revision {pin.revision})"
            modules.append((title, models.document(connection, agency, pin), module.for_each))
    document, disagreements = merge_modules(modules, prefer_first=asked.prefer_first)
    notes = [f"Merged from {', '.join(title for title, *_ in modules)}."]
    notes += [f"The first was kept: {each.text}" for each in disagreements]
    return Draft(check_document({**document, "name": name}), notes=notes)


def _check(draft: Draft) -> tuple[Outline | None, list[str]]:
    """Return its outline and its notes. A module is checked only once it is merged."""
    if draft.document["kind"] == "module":
        to_keyed(draft.document)
        return None, list(draft.notes)
    try:
        model = build_model(draft.document)
    except InputError as error:
        if draft.unmerged is None:
            raise
        build_model(draft.unmerged)  # A fault of its own is no clash, and has its own place.
        raise ClashError(joined(say("edits-misfit"), error.message)) from None
    asked = () if model.outline.hypothesis is None else model.outline.choose_hypotheses(None)
    # Compiling now refuses a model that is too large before any case depends on it.
    Reasoner(model, asked, [test.id for test in model.outline.choose_tests(None, asked)], {})
    return model.outline, [*draft.notes, *model.notes]


def _own_revision(connection: Connection, agency: str, name: str, base: Base | None) -> int | None:
    """A file that was exported from another model has no base in this one."""
    with suppress(NotFoundError):
        if base and models.find(connection, agency, name, base.revision).digest.startswith(
            base.digest
        ):
            return base.revision
    return None


def _check_strictly(kind: str, document: ModelFile, base: int | None) -> None:
    if document["kind"] != kind:
        raise ClashError(say("other-kind", current=kind, given=document["kind"]))
    if base is None:
        raise InputError(say("no-base"))


def _added(merged: KeyedDocument, *earlier: KeyedDocument) -> dict[str, str]:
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
    for revision, labels in models.labels_by_revision(connection, agency, name) if added else ():
        for node in added.keys() & labels.keys():
            if plain(added.pop(node)) != plain(labels[node] or ""):
                label = labels[node] or node
                raise InputError(say("id-retired", id=node, label=label, revision=revision))


def _footprint(model: CompiledModel) -> int:
    return sum(table.size + 100 for part in model.parts for table in part.network.tables) + 10_000


@cached(LRUCache(64_000_000, _footprint), key=lambda connection, agency, pin: pin)
def load_model(connection: Connection, agency: str, pin: Pin) -> CompiledModel:
    return replace(build_model(models.document(connection, agency, pin)), revision=pin.revision)
