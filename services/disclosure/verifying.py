"""Checks a bundle: its chain, its head, and its result."""

from collections.abc import Iterator, Mapping
from math import isclose, log
from typing import Any, NamedTuple

import numpy as np
import orjson

from services import __version__
from services.cases.assessing import assess_snapshot
from services.cases.snapshot import Snapshot
from services.disclosure.independent import joint_tables
from services.disclosure.reading import BrokenError, check_chain, restore
from services.reasoning.findings import combine
from services.reasoning.inference import Inference

OK, FAILED, NOT_CHECKED = "ok", "failed", "not checked"
TOLERANCE = 1e-9
# pgmpy multiplies plain floats. Below this chance of the findings it may answer, but wrongly.
LEAST_LOG_CHANCE = log(1e-250)


class Check(NamedTuple):
    name: str
    outcome: str
    detail: str


def verify(bundle: Mapping[str, Any], head: str | None) -> list[Check]:
    try:
        check_chain(bundle, head)
        snapshot = restore(bundle)
    except BrokenError as error:
        return [Check("chain", FAILED, error.message)]
    withheld = sum(len(event["withheld"]) for event in bundle["events"])
    unvouched = (
        "Give --head from a source that you trust: anyone can build a chain that fits itself."
    )
    return [
        Check(
            "chain",
            OK,
            f"{bundle['version']} events fit their hashes; {withheld} texts are withheld.",
        ),
        Check("head", OK, "The chain ends at the head given.")
        if head
        else Check("head", NOT_CHECKED, unvouched),
        _with_our_engine(snapshot, bundle["assessment"]),
        _with_pgmpy(snapshot, bundle["assessment"]),
    ]


def _with_our_engine(snapshot: Snapshot, claimed: Mapping[str, Any]) -> Check:
    """Another version may word or choose its advice differently, but not change the numbers."""
    ours = orjson.loads(orjson.dumps(assess_snapshot(snapshot, str(claimed.get("origin")))))
    ours.get("conflict", {}).pop("findings", None)
    same_engine = claimed.get("engine") == __version__
    numbers = ("case", "version", "head", "status", "hypothesis", "model", "prior", "posteriors")
    for field in ours.keys() | claimed.keys() if same_engine else numbers:
        if not _alike(ours.get(field), claimed.get(field)):
            return Check("assessment", FAILED, f"Its `{field}` does not follow from the events.")
    if same_engine:
        return Check("assessment", OK, "All of it follows from the events.")
    return Check(
        "assessment",
        NOT_CHECKED,
        f"Its posteriors follow, but its advice came from another engine than {__version__}.",
    )


def _alike(one: Any, other: Any) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_alike(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_alike, one, other))
    if isinstance(one, float) and isinstance(other, int | float):
        return isclose(one, other, rel_tol=TOLERANCE, abs_tol=1e-14)
    return bool(one == other)


def _with_pgmpy(snapshot: Snapshot, claimed: Mapping[str, Any]) -> Check:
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
    snapshot: Snapshot, claimed: Mapping[str, Any], nodes: Mapping[str, Any]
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
