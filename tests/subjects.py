"""The networks that are timed, each with its hypothesis, tests and scenarios."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

from tests import generated
from tests.support import SHARED
from weighbridge.authoring.compiler import build_model
from weighbridge.domain.model import CompiledModel
from weighbridge.formats.model_files import format_of, read_document

GENERATED_SIZES = (10, 50, 200, 1_000, 5_000)


@dataclass(frozen=True)
class Subject:
    path: Path
    model: CompiledModel
    hypothesis: str
    tests: list[str]

    @property
    def name(self) -> str:
        return self.path.stem

    def scenarios(self, count: int) -> list[dict[str, str]]:
        """Findings on evenly spread shares of the tests, from none to half.

        No scenario repeats the one before, or the last the first, so no answer can be reused.
        A network with one test gets its finding on another node.
        """
        random = Random(self.name)
        others = [
            name for name in self.model.outline.nodes if name not in (self.hypothesis, *self.tests)
        ]
        pool, most = (self.tests, len(self.tests) // 2) if len(self.tests) > 1 else (others, 1)
        sizes = [round(most * step / (count - 1)) for step in range(count)]
        random.shuffle(sizes)
        drawn: list[dict[str, str]] = []
        for size in sizes:
            neighbours = drawn[-1:] + drawn[:1] * (len(drawn) == count - 1)
            while True:
                world = generated.sample(self.model, random)
                findings = {name: world[name] for name in random.sample(pool, size)}
                if findings not in neighbours:
                    break
                size = size or 1
            drawn.append(findings)
        return drawn


def load(path: Path, hypothesis: str | None = None) -> Subject:
    model = build_model({"name": path.stem, **read_document(path.read_bytes(), format_of(path))})
    hypothesis = hypothesis or model.outline.hypothesis or _root_with_most_leaves(model)
    return Subject(
        path, model, hypothesis, [t.id for t in model.outline.choose_tests(None, [hypothesis])]
    )


def generate(directory: Path, hidden: int, tests: int) -> Path:
    document = generated.layered(hidden, tests)
    path = directory / f"{document['name']}.json"
    path.write_text(json.dumps(document))
    return path


def every(directory: Path, only: list[str]) -> Iterator[Subject]:
    chosen: dict[Path, str] = {}
    if SHARED.is_dir():
        expected = json.loads((SHARED / "expected/rankings.json").read_text())
        chosen = {SHARED / case["model"]: case["hypothesis"] for case in expected}
    paths = [
        *sorted(SHARED.glob("networks/bnrep/*.bif")),
        *sorted(SHARED.glob("networks/bnlearn/*.bif"), key=lambda path: path.stat().st_size),
        *(generate(directory, size // 3, size - 1 - size // 3) for size in GENERATED_SIZES),
    ]
    for path in paths:
        if not only or path.stem in only:
            yield load(path, chosen.get(path))


def _root_with_most_leaves(model: CompiledModel) -> str:
    outline = model.outline
    above = [model.network.with_ancestors([outline.position[leaf]]) for leaf in outline.leaves]
    roots = [node.id for node in outline.nodes.values() if not node.parents]
    return max(roots, key=lambda root: sum(outline.position[root] in each for each in above))
