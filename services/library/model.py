"""A model, and all that can be done with one apart from a case."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, cast

import click

from weighbridge.authoring.addresses import to_keyed
from weighbridge.authoring.compiler import build_model
from weighbridge.authoring.edits import differences
from weighbridge.authoring.flat_network import as_network
from weighbridge.authoring.modules import merge_modules
from weighbridge.domain.documents import Bindings, Differences, Disagreement, Hypotheses, ModelFile
from weighbridge.domain.model import CompiledModel
from weighbridge.domain.operations import Progress, unwatched
from weighbridge.domain.outline import Node
from weighbridge.domain.reviews import Comparison, Learning, ModelCheck
from weighbridge.domain.settings import Question, Settings, pose
from weighbridge.domain.shapes import Amount, Between, Document, Name, to_document
from weighbridge.errors import InputError, within
from weighbridge.formats.model_files import Base, format_of, read_with_base, with_base
from weighbridge.formats.pgmpy_networks import document_from_pgmpy, pgmpy_network
from weighbridge.formats.svg import draw
from weighbridge.formats.text import MOST_MODEL_BYTES, FilePath, decode, read_file, save_file
from weighbridge.schemas.loader import checked, from_python
from weighbridge.schemas.requests import Derivation
from weighbridge.vocabulary import EXPORTS, ModelFormat, ModelKind
from weighbridge.wording import listed

if TYPE_CHECKING:
    from pandas import DataFrame


class Export(NamedTuple):
    content_type: str
    content: bytes
    notes: list[str]


class Model:
    """A network, a framework, or a module to merge into one. It never changes."""

    def __init__(self, document: Mapping[str, Any]) -> None:
        """From what a JSON model file would hold."""
        stated, self._base = with_base(from_python(document))
        self._document: ModelFile = {"name": "model", **stated}
        self._compile()

    @classmethod
    def of(cls, document: ModelFile, base: Base | None = None) -> "Model":
        """For a document that has been checked. It is compiled when that is first needed."""
        model = Model.__new__(Model)
        model._document, model._base = document, base
        return model

    def _compile(self) -> "Model":
        _ = self.kind == "module" or self.compiled
        return self

    @cached_property
    def compiled(self) -> CompiledModel:
        return build_model(self._document)

    def __repr__(self) -> str:
        return f"<Model {self.name!r}, a {self.kind}>"

    def _repr_svg_(self) -> str | None:
        return None if self.kind == "module" or len(self.nodes) > 200 else self.draw()

    @property
    def name(self) -> str:
        return self._document["name"]

    @property
    def kind(self) -> ModelKind:
        return self._document["kind"]

    @property
    def illustrative(self) -> bool:
        return self._document.get("illustrative", True)

    @property
    def nodes(self) -> Mapping[str, Node]:
        return MappingProxyType(self.compiled.outline.nodes)

    @property
    def notes(self) -> list[str]:
        """What was noticed in reading it, such as rows that were rescaled."""
        return [] if self.kind == "module" else list(self.compiled.notes)

    def to_dict(self) -> Document:
        return dict(to_document(self._as_written()))

    def _as_written(self) -> ModelFile:
        """It says which revision it came from, so that storing it undoes nobody's later edit."""
        return {"based_on": str(self._base), **self._document} if self._base else self._document

    def to_pgmpy(self) -> Any:
        """As a pgmpy `DiscreteBayesianNetwork`."""
        if self.kind != "network":
            raise InputError("pgmpy takes only a network. Call `as_network()` first.")
        return pgmpy_network(self.compiled.parts[0])

    def export(self, format: str) -> Export:
        """The model as a file, with notes on anything that the format could not keep."""
        from weighbridge.formats.exports import write

        if format not in EXPORTS:
            raise InputError(f"A model can be written as {listed(EXPORTS)}.")
        return Export(*write(self._as_written(), format))

    def save(self, path: FilePath) -> list[str]:
        """Write it in the format that the suffix gives. Return the notes of `export`."""
        export = self.export(format_of(Path(path)))
        save_file(path, export.content)
        return export.notes

    def as_network(self) -> "Model":
        """A framework as one ordinary network, for other programs."""
        return self if self.kind == "network" else Model.of(as_network(self.compiled))

    def check(self, hypothesis: Hypotheses | None = None) -> ModelCheck:
        """Its cost, its tests that tell nothing, and the zeros that rule a hypothesis out."""
        from weighbridge.analysis.assessor import check_model

        return check_model(self.compiled, self._question(hypothesis))

    def draw(self, hypothesis: Hypotheses | None = None) -> str:
        """A picture of it, as SVG."""
        question = self._question(hypothesis)
        placed = (node for node in self._document.get("nodes", ()) if "position" in node)
        saved = {node["id"]: (node["position"][0], node["position"][1]) for node in placed}
        asked, tests = (question.hypotheses, question.tests) if question else ((), ())
        return draw(self.compiled, saved, tuple(asked), {test.id for test in tests}).decode()

    def diff(self, other: "Model") -> Differences:
        """What `other` has changed, apart from its name."""
        before, after = (
            {**to_keyed(each._document), "name": None} for each in (self, as_model(other))
        )
        return Differences(list(differences(before, after)))

    def derive(
        self, hypotheses: Sequence[str] | None = None, indicators: Sequence[str] | None = None
    ) -> "Model":
        """A framework whose links follow from this network."""
        from weighbridge.analysis.derivation import derive

        asked = checked(
            Derivation, from_python({"hypotheses": hypotheses, "indicators": indicators})
        )
        return Model.of(derive(self.compiled, asked.get("hypotheses"), asked.get("indicators")))

    def compare(self, framework: "Model", *, progress: Progress = unwatched) -> Comparison:
        """How far a framework's posteriors are from this network's, over many sets of findings."""
        from weighbridge.analysis.derivation import compare

        return compare(self.compiled, as_model(framework).compiled, progress)

    def learn(
        self,
        cases: "FilePath | DataFrame",
        *,
        hypothesis: str | None = None,
        strength: float = 10,
        held_out: float = 0.2,
        keep: Sequence[str] = (),
        ignore: Sequence[str] = (),
        progress: Progress = unwatched,
    ) -> tuple["Model", Learning]:
        """Update the tables from closed cases, which have a column for each node.

        Each of the experts' rows counts as `strength` cases. The nodes in `keep` keep their tables.
        """
        from weighbridge.analysis.estimation import learn
        from weighbridge.formats import closed_cases

        outline = self.compiled.outline
        if outline.is_framework:
            raise InputError("Only a network's tables can be learned, not a framework's.")
        with within("strength"):
            if not (strength := checked(Amount, strength)):
                raise InputError("It must be above 0.")
        with within("held_out"):
            held_out = checked(Annotated[float, Between(0, 0.9)], held_out)
        with within("keep"):
            kept = {outline.node(name).id for name in checked(list[Name], keep)}
        question = pose(outline, checked(Settings, {"hypothesis": hypothesis}))
        with within("ignore"):
            ignore = checked(list[str], ignore)
        if hasattr(cases, "to_csv"):  # One blank turns a column's whole numbers into floats.
            text = cast("DataFrame", cases).convert_dtypes().to_csv(index=False)
        else:
            text = decode(read_file(cases))
        rows = closed_cases.read(outline, text, ignore)
        document, report = learn(
            self._document,
            self.compiled,
            question,
            rows,
            strength=strength,
            kept=kept,
            held_out=held_out,
            progress=progress,
        )
        return Model.of(document, self._base), report

    def _question(self, hypothesis: Hypotheses | None) -> Question | None:
        outline = self.compiled.outline
        if not (hypothesis or outline.hypothesis):
            return None
        return pose(outline, checked(Settings, from_python({"hypothesis": hypothesis or None})))


def as_model(given: object) -> Model:
    if not isinstance(given, Model):
        raise InputError("Give a model, such as `weighbridge.load` returns.", "model")
    return given


def read_model(path: FilePath, format: str | None = None) -> Model:
    """Without compiling it, so that a part of a model can be read too."""
    with within("format"):
        known = checked(ModelFormat, format) if format else None
    content = read_file(path, MOST_MODEL_BYTES + 1)
    document, base = read_with_base(content, known or format_of(Path(path)))
    return Model.of({"name": click.format_filename(Path(path).stem), **document}, base)


def load(path: FilePath, format: ModelFormat | None = None) -> Model:
    """Read a model file of any format. By default its suffix says which."""
    return read_model(path, format)._compile()


def from_pgmpy(network: Any) -> Model:
    """From a pgmpy `DiscreteBayesianNetwork`. Its nodes and states are named by their text."""
    return Model(document_from_pgmpy(network))


def merge(
    modules: Mapping[str, Model] | Sequence[Model],
    *,
    for_each: Sequence[Mapping[str, str]] | None = None,
    prefer_first: bool = False,
) -> tuple[Model, list[Disagreement]]:
    """Join models and modules, and repeat each module for each set of values.

    Where they disagree it is a `ClashError`, unless the earlier is preferred.
    """
    named = (
        modules.items()
        if isinstance(modules, Mapping)
        else [(as_model(m).name, m) for m in modules]
    )
    if not named:
        raise InputError("Give at least one model.")
    with within("for_each"):
        values = None if for_each is None else checked(Bindings, from_python(for_each))
    written = [(name, as_model(model)._document, values) for name, model in named]
    document, disagreements = merge_modules(written, prefer_first=prefer_first)
    return Model.of(document)._compile(), disagreements
