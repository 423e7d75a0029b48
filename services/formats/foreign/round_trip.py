"""A network that comes back from another program, with all that the format had no place for."""

from collections.abc import Mapping, Sequence
from typing import Any

from weighbridge.authoring import mentions
from weighbridge.authoring.addresses import KeyedDocument, from_keyed, has_parts, to_keyed
from weighbridge.authoring.modules import expand
from weighbridge.domain.documents import ModelFile
from weighbridge.domain.shapes import Document
from weighbridge.errors import FieldPath
from weighbridge.formats.foreign.writers import DIALECTS, Names, write
from weighbridge.formats.model_files import read_document


def as_edit_of(base: ModelFile, file: ModelFile, file_format: str) -> ModelFile:
    """`base`, changed only where the file differs from what an export of `base` would read as."""
    # Netica's and AgenaRisk's files are not written here. They hold about what Hugin's do.
    written = file_format if file_format in DIALECTS else "net"
    echo = read_document(write(base, written)[0], written)
    whole = expand(base)
    names = Names.of(whole, DIALECTS[written], [])
    was, now = (to_keyed(_in_our_names(each, names)) for each in (echo, file))
    if now["nodes"] == was["nodes"]:
        whole = base  # Any repeated groups can stay as they were written.
    edited: KeyedDocument = _overlay((), to_keyed(whole), was, now)
    mentions.remove([edited], was["nodes"].keys() - now["nodes"].keys())
    for name, node in edited.get("nodes", {}).items():
        if name in was["nodes"]:
            _follow_renamed_states(node, was["nodes"][name]["states"])
    return from_keyed(edited)


def _follow_renamed_states(node: Document, before: Sequence[str]) -> None:
    """A state that has a new name in the same place is still the positive or the negative one."""
    old, new = ([state.casefold() for state in states] for states in (before, node["states"]))
    for sign in ("positive", "negative"):
        if sign in node and node[sign].casefold() not in new:
            place = old.index(node.pop(sign).casefold())
            if len(old) == len(new) and new[place] not in old:
                node[sign] = node["states"][place]


def _overlay(path: FieldPath, own: Any, was: Any, now: Any) -> Any:
    if now == was:
        return own
    if has_parts(path, own, was, now):
        parts = {key: [each.get(key) for each in (own, was, now)] for key in own | now}
        merged = {key: _overlay((*path, key), *values) for key, values in parts.items()}
        return {key: value for key, value in merged.items() if value is not None}
    return now


def _in_our_names(document: Mapping[str, Any], names: Names) -> Document:
    ids = {theirs: ours for ours, theirs in names.nodes.items()}

    def node_id(name: str) -> str:
        return ids.get(name, name)

    def node(entry: Document) -> Document:
        name = node_id(entry["id"])
        states = {theirs: ours for ours, theirs in names.states.get(name, {}).items()}
        signs: Document = {
            s: states.get(entry[s], entry[s]) for s in ("positive", "negative") if s in entry
        }
        own = [states.get(state, state) for state in entry["states"]]
        return {
            **entry,
            **signs,
            "id": name,
            "states": own,
            "parents": [*map(node_id, entry["parents"])],
        }

    renamed = {**document, "nodes": list(map(node, document["nodes"]))}
    if "tests" in document:
        renamed["tests"] = [{**test, "id": node_id(test["id"])} for test in document["tests"]]
    if weighed := document.get("hypothesis"):
        is_one = isinstance(weighed, str)
        renamed["hypothesis"] = node_id(weighed) if is_one else list(map(node_id, weighed))
    return renamed
