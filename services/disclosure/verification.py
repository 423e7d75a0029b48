"""Checks a bundle: its chain, its head and its result.

The sums are also done again by pgmpy, which shares no inference code with our engine.
"""

import multiprocessing
import os
import resource
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from math import isclose, log
from typing import Any

import numpy as np

from weighbridge import __version__
from weighbridge.analysis.answers import answer
from weighbridge.analysis.inference import Inference
from weighbridge.disclosure import first_rules
from weighbridge.disclosure.bundle import BrokenError, check_chain, restore_case
from weighbridge.disclosure.first_rules import restore_as_first
from weighbridge.domain.bundles import Bundle, Check
from weighbridge.domain.findings import Evidence, combine
from weighbridge.domain.model import Part
from weighbridge.domain.operations import ASSESS
from weighbridge.domain.outline import Node
from weighbridge.domain.shapes import Document
from weighbridge.domain.snapshot import Snapshot, WhatIf
from weighbridge.formats.pgmpy_networks import pgmpy_network
from weighbridge.wording import percents, quoted

MEMORY = 8 * 2**30
SECONDS = 120


def joint_tables(
    part: Part,
    priors: Mapping[str, Mapping[str, float]],
    evidence: Evidence,
    queries: Sequence[Sequence[str]],
) -> list[Any] | None:
    """Each query's table, or None if pgmpy runs out of time or memory."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def compute() -> None:
        # Short of memory, pgmpy and its libraries fail in many ways, and some print as they do.
        # The pipe then closes with nothing in it, which is all that the parent needs to know.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            _limit_memory()
            sender.send(_query(part, priors, evidence, queries))

    child = context.Process(target=compute)
    with warnings.catch_warnings(action="ignore"), receiver:  # Forking is safe in a command.
        try:
            with sender:
                child.start()
            tables: list[Any] | None = receiver.recv() if receiver.poll(SECONDS) else None
        except (EOFError, OSError):
            tables = None
    if child.pid:
        child.kill()
        child.join()
    return tables


def _limit_memory() -> None:
    """A lower limit that the user has set stays."""
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    if soft == resource.RLIM_INFINITY or soft > MEMORY:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, hard))


def _query(
    part: Part,
    priors: Mapping[str, Mapping[str, float]],
    evidence: Evidence,
    queries: Sequence[Sequence[str]],
) -> list[Any]:
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.inference import VariableElimination

    network, nodes, observed = pgmpy_network(part, priors), part.outline.nodes, {}
    # Each finding becomes an observed child, so that its own node can still be asked about.
    hard = [
        (name, [float(each == state) for each in nodes[name].states])
        for name, state in evidence.states.items()
    ]
    for number, (name, weights) in enumerate(
        [*hard, *((n, run) for n, runs in evidence.likelihoods.items() for run in runs)]
    ):
        child, seen = f"\nfinding {number}", np.array(weights) / max(weights)
        network.add_edge(name, child)
        states = {child: ["seen", "unseen"], name: list(nodes[name].states)}
        network.cpds.append(TabularCPD(child, 2, [seen, 1 - seen], [name], [len(seen)], states))
        observed[child] = "seen"
    engine = VariableElimination(network)
    factors = [engine.query(list(names), observed, show_progress=False) for names in queries]
    return [
        factor.values.transpose([factor.variables.index(name) for name in names])
        for factor, names in zip(factors, queries, strict=True)
    ]


OK, FAILED, NOT_CHECKED = "ok", "failed", "not checked"
# Neither is a fault in the bundle: it is what an earlier version rightly gave, under its rules.
RULE_CHANGED, ADVICE_CHANGED = "rule changed", "advice changed"
_FIGURES = ("case", "version", "head", "status", "hypothesis", "model", "prior", "posteriors")
_FIGURES_OF_A_TEST = ("score", "information_gain", "cost", "full_cost", "outcomes")
TOLERANCE = 1e-9
# pgmpy multiplies plain floats. Below this chance of the findings it may answer, but wrongly.
LEAST_LOG_CHANCE = log(1e-250)


def verify(bundle: Bundle, head: str | None) -> list[Check]:
    try:
        check_chain(bundle, head)
        is_first = bundle.assessment.get("engine") == first_rules.ENGINE
        snapshot = restore_as_first(bundle) if is_first else restore_case(bundle)
    except BrokenError as error:
        return [Check("chain", FAILED, error.message)]
    withheld = sum(len(event.withheld) for event in bundle.events)
    unvouched = (
        "Give --head from a source that you trust: anyone can build a chain that fits itself."
    )
    return [
        Check(
            "chain",
            OK,
            f"{bundle.version} events fit their hashes; {withheld} texts are withheld.",
        ),
        Check("head", OK, "The chain ends at the head given.")
        if head
        else Check("head", NOT_CHECKED, unvouched),
        _with_our_engine(snapshot, bundle),
        _with_pgmpy(snapshot, bundle.assessment),
    ]


def _assessed(snapshot: Snapshot, origin: object) -> Document:
    """As JSON, since what it is compared with may be from another version, or be nonsense."""
    found = answer(ASSESS, snapshot, WhatIf()).without_free_text().to_dict()
    return found | {"origin": str(origin)}


def _with_our_engine(snapshot: Snapshot, bundle: Bundle) -> Check:
    """`snapshot` is the case under the rules of the engine that the bundle names."""
    claimed = bundle.assessment
    expected, engine = _assessed(snapshot, claimed.get("origin")), claimed.get("engine")
    if engine == __version__:
        wrong = _differences(expected, claimed)
    else:
        try:
            wrong = _differences(_figures(expected), _figures(claimed))
        except (LookupError, TypeError, AttributeError):
            wrong = ["ranking"]
    if wrong:
        is_known = engine in (__version__, first_rules.ENGINE)
        unknown = f" It names the engine {quoted(engine)}; check it with that." * (not is_known)
        problem = f"Its `{wrong[0]}` does not follow from the events."
        return Check("assessment", FAILED, problem + unknown)
    if engine == __version__:
        return Check("assessment", OK, "All of it follows from the events.")
    return _beside_today(bundle)


def _beside_today(bundle: Bundle) -> Check:
    """Another version's numbers have been found to follow. Would this one say the same?"""
    claimed = bundle.assessment
    follow = f"Its numbers follow under the rules of version {quoted(claimed.get('engine'))}."
    try:
        now = _assessed(restore_case(bundle), None)
    except BrokenError as error:
        return Check("assessment", RULE_CHANGED, f"{follow} Not so under today's: {error}")
    if has_other_result(now, claimed):
        return Check(
            "assessment", RULE_CHANGED, f"{follow} A rule has since been corrected: {_verdict(now)}"
        )
    advice, given = now["advice"], claimed.get("advice")
    if not isinstance(given, dict) or any(advice[k] != given.get(k) for k in ("action", "test")):
        choice = f"{advice['action']} {advice['test'] or ''}".strip()
        detail = f"{follow} Version {__version__} would advise otherwise: {choice}."
        return Check("assessment", ADVICE_CHANGED, f"{detail} {advice['reason']}")
    return Check("assessment", OK, f"{follow} Version {__version__} gives the same advice.")


def has_other_result(one: Document, other: Document) -> bool:
    return not all(_alike(one.get(field), other.get(field)) for field in ("status", "posteriors"))


def _figures(assessment: Document) -> Document:
    """What any version must give alike from the same findings, whatever its order and wording."""
    figures = {name: assessment.get(name) for name in (*_FIGURES, "forecasts", "thresholds")}
    return figures | {
        "ranking": {
            entry["test"]: [entry.get(name) for name in _FIGURES_OF_A_TEST]
            for entry in assessment["ranking"] or ()
        }
    }


def _differences(one: Document, other: Document) -> list[str]:
    return [name for name in {**one, **other} if not _alike(one.get(name), other.get(name))]


def _verdict(assessment: Document) -> str:
    if assessment["status"] != "ok":
        return f"version {__version__} finds a conflict. {assessment['advice']['reason']}"
    chances = (
        f"P({name}={state}) as {shown}"
        for name, posterior in assessment["posteriors"].items()
        for state, shown in percents(posterior).items()
    )
    return f"version {__version__} gives {', '.join(islice(chances, 8))}."


def _alike(one: Any, other: Any) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_alike(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_alike, one, other))
    if isinstance(one, float) and isinstance(other, int | float):
        return isclose(one, other, rel_tol=TOLERANCE, abs_tol=1e-14)
    return bool(one == other)


def _with_pgmpy(snapshot: Snapshot, claimed: Document) -> Check:
    if claimed.get("status") != "ok":
        return Check(
            "pgmpy", NOT_CHECKED, "There are no numbers, and pgmpy cannot tell a conflict."
        )
    evidence, question, compared = combine(snapshot.findings), snapshot.question, 0
    for part in snapshot.model.parts:
        nodes, own = part.outline.nodes, evidence.on(part.outline.nodes)
        claims = list(_claims(snapshot, claimed, nodes))
        if not claims:
            continue
        beliefs = Inference(part, claims[0][0][0], (), question.priors).beliefs(own)
        scale = sum(log(max(run)) for runs in own.likelihoods.values() for run in runs)
        if beliefs is None or evidence.clashes:
            return Check("pgmpy", FAILED, "The findings conflict, yet the assessment has numbers.")
        if np.logaddexp.reduce(beliefs.log_joints) - scale < LEAST_LOG_CHANCE:
            return Check(
                "pgmpy", NOT_CHECKED, "The findings are too improbable for pgmpy's arithmetic."
            )
        tables = joint_tables(part, question.priors, own, [names for names, _ in claims])
        if tables is None or not all(np.isfinite(table).all() for table in tables):
            return Check("pgmpy", NOT_CHECKED, "pgmpy could not compute this model.")
        for (names, numbers), table in zip(claims, tables, strict=True):
            if (
                numbers is None
                or np.shape(numbers) != table.shape
                or not np.allclose(numbers, table, rtol=0, atol=TOLERANCE)
            ):
                return Check(
                    "pgmpy", FAILED, f"pgmpy gives other probabilities for {' with '.join(names)}."
                )
            compared += table.size
    return Check(
        "pgmpy", OK, f"pgmpy gives the same {compared:,} probabilities, to within {TOLERANCE:g}."
    )


def _claims(
    snapshot: Snapshot, claimed: Document, nodes: Mapping[str, Node]
) -> Iterator[tuple[list[str], Any]]:
    """Each posterior, and each open test's joint table with the hypothesis, in this part."""
    outline, hypothesis = snapshot.model.outline, snapshot.question.hypothesis
    try:
        for name, posterior in claimed["posteriors"].items():
            # An indicator's forecast is a mean over parts, so no one network gives it.
            if name in nodes and (not outline.is_framework or name in outline.hypotheses):
                yield [name], [float(posterior[state]) for state in nodes[name].states]
        for entry in claimed["ranking"] if hypothesis in nodes else ():
            if entry["test"] in nodes:
                outcomes = [entry["outcomes"][state] for state in nodes[entry["test"]].states]
                states = nodes[hypothesis].states
                joint = [
                    [
                        float(o["probability"] and o["probability"] * o["posterior"][s])
                        for o in outcomes
                    ]
                    for s in states
                ]
                yield [hypothesis, entry["test"]], joint
    except (LookupError, TypeError, ValueError, AttributeError):
        yield [next(iter(nodes))], None
