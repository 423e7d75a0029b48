"""`python -m benchmarks.framework` times a large matrix beside pyAgrum on the same network.

One assessment is every hypothesis's posterior, every open indicator's forecast, and its
information gain for one hypothesis.
"""

import json
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import pyagrum as gum
from tabulate import tabulate

from benchmarks.timing import apart, give_up_after, run_command, seconds_each
from tests import generated, peers
from tests.support import WEIGHBRIDGE
from weighbridge.analysis.assessor import Assessor
from weighbridge.authoring.compiler import build_model
from weighbridge.authoring.flat_network import as_network
from weighbridge.domain.findings import Finding
from weighbridge.domain.model import CompiledModel
from weighbridge.domain.settings import pose

HYPOTHESES = 40


def _scenarios(model: CompiledModel) -> list[dict[str, str]]:
    random, names = Random(0), model.outline.indicators
    sizes = [len(names) * tenths // 10 for tenths in (3, 0, 5, 1, 4, 2)]
    return [
        {name: random.choice(("true", "false")) for name in random.sample(names, size)}
        for size in sizes
    ]


def _ours(model: CompiledModel) -> Callable[[Any], Any]:
    assessor = Assessor(model, pose(model.outline, {}))

    def assess(findings: dict[str, str]) -> Any:
        found = assessor.assess([Finding(*each) for each in findings.items()])
        return (
            {name: each["true"] for name, each in found.posteriors.items()},
            {name: each["true"] for name, each in found.forecasts.items()},
            {entry.test: entry.score for entry in found.ranking},
        )

    return assess


def _pyagrum(kind: Any, model: CompiledModel) -> Callable[[Any], Any]:
    """Only the hypotheses are targets: forecasts and gains follow from them more cheaply."""
    [whole] = build_model(as_network(model)).parts
    position, names, indicators = (
        whole.outline.position,
        model.outline.hypotheses,
        model.outline.indicators,
    )
    engine = kind(peers.to_pyagrum(whole))
    engine.setNumberOfThreads(1)
    engine.setTargets({position[name] for name in names})
    links = {name: [position[f"{name}__{each}"] for each in names] for name in indicators}
    tables = np.array([[whole.network.tables[at] for at in links[name]] for name in indicators])

    def assess(findings: dict[str, str]) -> Any:
        engine.eraseAllEvidence()
        for name, state in findings.items():
            for node in links[name]:
                engine.addEvidence(node, int(state == "false"))
        engine.makeInference()
        posteriors = np.array([engine.posterior(position[name]).toarray() for name in names])
        joints = tables * posteriors[:, :, None]
        forecasts = joints[..., 0].sum(axis=2).mean(axis=1)
        unobserved = [(at, name) for at, name in enumerate(indicators) if name not in findings]
        return (
            dict(zip(names, posteriors[:, 0], strict=True)),
            {name: forecasts[at] for at, name in unobserved},
            peers.gains({name: joints[at, 0] for at, name in unobserved}),
        )

    return assess


def _time_peer(kind: Any, model: CompiledModel, scenarios: list[Any]) -> Any:
    give_up_after(140)  # Nearly all of it goes on building its tree.
    assess = _pyagrum(kind, model)
    return seconds_each(assess, scenarios), assess(scenarios[0])


def _measure(directory: Path, indicators: int, *, with_peer: bool) -> list[str]:
    document, path = generated.matrix(HYPOTHESES, indicators), directory / "matrix.json"
    path.write_text(json.dumps(document))
    cold = run_command(WEIGHBRIDGE, "rank", path, "--json")
    assert cold.status == 0, cold.error
    model = build_model(document)
    assess, scenarios = _ours(model), _scenarios(model)
    answer, ours, times = assess(scenarios[0]), seconds_each(assess, scenarios, 2), []
    for kind in (gum.ShaferShenoyInference, gum.LazyPropagation) if with_peer else ():
        if timed := apart(partial(_time_peer, kind, model, scenarios)):
            for mine, theirs in zip(answer, timed[1], strict=True):
                assert all(abs(mine[name] - theirs[name]) < 1e-9 for name in mine | theirs)
            times.append(timed[0])
    peer = [f"{min(times) * 1e3:,.0f}", f"{min(times) / ours:,.0f}x"] if times else ["-", "-"]
    return [
        f"{indicators:,}",
        f"{ours * 1e3:.1f}",
        *peer,
        f"{cold.seconds:.1f}",
        f"{cold.megabytes:,.0f}",
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        rows = [_measure(Path(scratch), size, with_peer=size == 600) for size in (600, 6_000)]
    headers = ("Indicators", "Ours ms", "pyAgrum ms", "Ratio", "`rank` from cold, s", "Peak MB")
    print(tabulate(rows, headers, "github", disable_numparse=True))
