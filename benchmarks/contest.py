"""One network: us, in process, through Python and through the command, beside each peer."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

import weighbridge
from benchmarks.timing import Run, apart, give_up_after, run_command, seconds_each
from tests import peers
from tests.subjects import Subject
from tests.support import WEIGHBRIDGE
from weighbridge.analysis.assessor import Assessor
from weighbridge.domain.findings import Evidence, Finding
from weighbridge.domain.settings import pose
from weighbridge.vocabulary import METHODS

Scenarios = Sequence[Mapping[str, str]]
TOLERANCE = 1e-9
# A peer that averages more seconds than this for an assessment is stopped.
PATIENCE = 4.0


class Result(NamedTuple):
    """Seconds for one assessment. A peer's is None if it failed, or was stopped as the slower."""

    subject: Subject
    ours: float
    python: float
    command: float
    first_run: Run
    pyagrum: float | None
    pgmpy: float | None
    methods: dict[str, float]

    @property
    def peer(self) -> float | None:
        return min(filter(None, (self.pyagrum, self.pgmpy)), default=None)


def assessor(subject: Subject, method: str = METHODS[0]) -> Assessor:
    question = pose(subject.model.outline, {"hypothesis": subject.hypothesis, "method": method})
    return Assessor(subject.model, question)


def in_process(subject: Subject) -> Callable[[Any], Any]:
    """Named findings in; the posterior and each test's gain out. Outcomes are computed as well."""
    inference = assessor(subject).reasoner.views[0].inference

    def assess(findings: dict[str, str]) -> Any:
        beliefs = inference.beliefs(Evidence(findings))
        return beliefs.posterior, beliefs.gains

    return assess


def run(subject: Subject, directory: Path) -> Result:
    assess = in_process(subject)
    assess({})
    rough = seconds_each(assess, subject.scenarios(4), 0.01)
    scenarios = subject.scenarios(int(np.clip(0.005 / rough, 8, 100)))
    answers = _our_answers(subject, scenarios)
    ours = seconds_each(assess, scenarios)

    times: dict[str, float] = {}
    for name, build in {**peers.PYAGRUM, "pgmpy": peers.pgmpy}.items():
        # Once a peer has taken twice as long as the best so far, it cannot be the faster.
        patience = min(PATIENCE, 2 * min(times.values(), default=PATIENCE))
        if timed := apart(partial(_time_peer, build, subject, scenarios, patience)):
            if _agree(answers, timed[1]):
                times[name] = timed[0]
            elif "by weight" not in name:  # That variant underflows on many findings.
                raise AssertionError(f"{name} disagrees with us on {subject.name}.")

    if not times:
        _check_on_few_findings(subject, scenarios)
    python = _time_python(subject, scenarios, answers)
    first_run, command = _time_command(subject, scenarios, answers, directory)
    pyagrum = min((times[name] for name in peers.PYAGRUM if name in times), default=None)
    methods = _time_methods(subject, scenarios)
    return Result(subject, ours, python, command, first_run, pyagrum, times.get("pgmpy"), methods)


def _time_peer(build: Any, subject: Subject, scenarios: Scenarios, patience: float) -> Any:
    assess = build(subject.model, subject.hypothesis, subject.tests)
    give_up_after(2 + patience * len(scenarios))
    start = perf_counter()
    answers = [assess(findings) for findings in scenarios]
    give_up_after(0)
    first_pass = perf_counter() - start
    return first_pass / len(scenarios) if first_pass > 5 else seconds_each(
        assess, scenarios
    ), answers


def _check_on_few_findings(subject: Subject, scenarios: Scenarios) -> None:
    """Where no peer finishes, check the answers on scenarios that pgmpy can manage."""
    few = [dict(islice(findings.items(), 2)) for findings in scenarios[:3]]
    timed = apart(partial(_time_peer, peers.pgmpy, subject, few, 10 * PATIENCE))
    assert timed, f"Our answers on {subject.name} could not be checked."
    assert _agree(_our_answers(subject, few), timed[1]), f"pgmpy disagrees on {subject.name}."


def _our_answers(subject: Subject, scenarios: Scenarios) -> list[peers.Answer]:
    answers = []
    for findings, (posterior, gains) in zip(
        scenarios, map(in_process(subject), scenarios), strict=True
    ):
        by_test = zip(subject.tests, gains, strict=True)
        answers.append((posterior, {test: gain for test, gain in by_test if test not in findings}))
    return answers


def _agree(ours: Sequence[peers.Answer], theirs: Sequence[peers.Answer]) -> bool:
    return all(
        gains.keys() == other_gains.keys()
        and np.allclose(posterior, other, rtol=0, atol=TOLERANCE)
        and all(abs(gains[test] - other_gains[test]) <= TOLERANCE for test in gains)
        for (posterior, gains), (other, other_gains) in zip(ours, theirs, strict=True)
    )


def _time_python(subject: Subject, scenarios: Scenarios, answers: Sequence[peers.Answer]) -> float:
    """As the manual has it: a new case, each of its findings, and a whole assessment."""
    model = weighbridge.load(subject.path)

    def assess(findings: Mapping[str, str]) -> weighbridge.Assessment:
        case = weighbridge.Case(model, hypothesis=subject.hypothesis)
        for node, state in findings.items():
            case.record(node, state)
        return case.assess()

    read = [_answer_in(assess(findings).to_dict(), subject) for findings in scenarios]
    assert _agree(answers, read), f"Python disagrees with the engine on {subject.name}."
    return seconds_each(assess, scenarios)


def _answer_in(assessment: Any, subject: Subject) -> peers.Answer:
    scores = {entry["test"]: entry["score"] for entry in assessment["ranking"]}
    return list(assessment["posteriors"][subject.hypothesis].values()), scores


def _time_command(
    subject: Subject, scenarios: Scenarios, answers: Sequence[peers.Answer], directory: Path
) -> tuple[Run, float]:
    """A run of each scenario once, and the time for each scenario that is added to those."""
    source, output = directory / "scenarios.jsonl", directory / "assessments.jsonl"
    lines = [json.dumps({"findings": findings}) + "\n" for findings in scenarios]

    def rank(rounds: int) -> Run:
        source.write_text("".join(islice(cycle(lines), rounds * len(lines))))
        options = ("--hypothesis", subject.hypothesis, "--scenarios", source, "--json")
        done = run_command(WEIGHBRIDGE, "rank", subject.path, *options, output=output)
        assert done.status == 0, done.error
        return done

    first = min(rank(1), rank(1))
    read = [_answer_in(json.loads(line), subject) for line in output.read_text().splitlines()]
    assert _agree(answers, read), f"The command disagrees with the engine on {subject.name}."

    # Enough added rounds that the noise of starting up does not show.
    one_round = len(lines) * seconds_each(assessor(subject).assess, _findings(scenarios), 0.05)
    added = int(max(1.5, first.seconds) / one_round) + 1
    return first, (rank(1 + added).seconds - first.seconds) / (added * len(lines))


def _findings(scenarios: Scenarios) -> list[list[Finding]]:
    return [[Finding(*finding) for finding in findings.items()] for findings in scenarios]


def _time_methods(subject: Subject, scenarios: Scenarios) -> dict[str, float]:
    """Each other method's time over information gain's, on the scenarios where it gives scores."""
    ratios = {}
    for method in METHODS[1:]:
        assess = assessor(subject, method).assess
        scored = [
            findings
            for findings in _findings(scenarios)
            if any(entry.score is not None for entry in assess(findings).ranking)
        ]
        if len(scored) > 1:
            ratios[method] = seconds_each(assess, scored, 0.2) / seconds_each(
                assessor(subject).assess, scored, 0.2
            )
    return ratios
