"""Reads options such as `--finding NODE=STATE`, where a name may itself hold `=`, `:` or `,`."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, cast

from weighbridge.domain.documents import TestEntry
from weighbridge.domain.outline import Outline
from weighbridge.domain.settings import Settings, ThresholdEntry
from weighbridge.domain.shapes import Amount, Document
from weighbridge.domain.snapshot import Snapshot
from weighbridge.errors import InputError, within
from weighbridge.formats.scenarios import TriageCase
from weighbridge.formats.text import decode, parse_json, read_file
from weighbridge.library.base_case import NoEffectWarning
from weighbridge.library.case import Case
from weighbridge.library.model import read_model
from weighbridge.schemas.loader import checked, load
from weighbridge.vocabulary import Method, ModelFormat
from weighbridge.wording import quoted


@contextmanager
def option(flag: str) -> Iterator[None]:
    """Name the option at fault, in place of the library's own field."""
    try:
        yield
    except InputError as error:
        raise InputError(error.message, flag) from None


def read_case(
    *,
    model: Path,
    file_format: ModelFormat | None,
    findings: Sequence[str],
    likelihoods: Sequence[str],
    reports: Sequence[str],
    ordered: Sequence[str],
    **options: Any,
) -> Case:
    loaded = read_model(model, file_format)
    outline = loaded.compiled.outline
    case = Case(loaded, **_read_settings(outline, **options))
    with option("--finding"):
        for text in findings:
            case.record(*_split(outline, text, "NODE=STATE"))
    with option("--likelihood"):
        for run, text in enumerate(likelihoods):
            node, weights = _split(outline, text, "NODE=STATE:X,STATE:Y")
            case.record(
                node, outline.node(node).weights(_weights(weights)), run=str(run), keep_open=True
            )
    with option("--report"):
        for text in reports:
            source, colon, said = text.partition(":")
            if not colon:
                raise InputError(f"Write {quoted(text)} as SOURCE:INDICATOR=STATE.")
            case.record_report(source.strip(), *_split(outline, said, "INDICATOR=STATE"))
    with option("--ordered"):
        order(case, ordered)
    return case


def read_cases(file: Path) -> dict[str, Case]:
    """One JSON object a line. Each names its model by a path from the file."""
    model_at, cases = cache(lambda path: read_model(file.parent / path)), dict[str, Case]()
    for number, line in enumerate(decode(read_file(file)).split("\n"), 1):
        try:
            if line.strip():
                entry = checked(TriageCase, parse_json(line))
                name, model = entry.pop("id"), model_at(entry.pop("model"))
                findings, ordered = entry.pop("findings", {}), entry.pop("ordered", ())
                if name in cases:
                    raise InputError(f"The case {quoted(name)} is listed twice.")
                case = cases[name] = Case(model, **entry)
                for node, result in findings.items():
                    case.record(node, result)
                with option("ordered"):
                    order(case, ordered)
                _ = case.snapshot().question  # Without a hypothesis, the line is at fault.
        except InputError as error:
            raise InputError(f"Line {number}: {error}") from None
    return cases


def order(case: Case, tests: Iterable[str]) -> None:
    # To name a test that also has a result is harmless here: it counts as done.
    with warnings.catch_warnings(action="ignore", category=NoEffectWarning):
        for test in tests:
            case.update_test(test, status="ordered")


def _read_settings(
    outline: Outline,
    *,
    hypotheses: Sequence[str],
    tests: Sequence[str],
    prior: str | None,
    thresholds: Sequence[str],
    method: Method | None,
    per_cost: bool,
    verbal_scale: str | None = None,
) -> Settings:
    given: Document = {"hypothesis": list(hypotheses), "method": method, "per_cost": per_cost}
    with within("--test"):
        given["tests"] = [_test(outline, text) for text in tests]
    for name, text in (("prior", prior), ("verbal_scale", verbal_scale)):
        with option(f"--{name.replace('_', '-')}"):
            given |= {} if text is None else checked(Settings, {name: _weights(text)})
    with within("--threshold"):
        given["thresholds"] = [_threshold(outline, text) for text in thresholds]
    return cast(Settings, {name: value for name, value in given.items() if value})


def split_propositions(case: Snapshot, texts: Sequence[str] | None) -> list[list[str]] | None:
    """Commas part the states of one proposition, but for those within a state's own name."""
    known = {s.casefold() for s in case.model.outline.nodes[case.question.hypothesis].states}
    longest = 1 + max(state.count(",") for state in known)

    def states(text: str) -> Iterator[str]:
        parts, start = text.split(","), 0
        while start < len(parts):
            ends = range(min(start + longest, len(parts)), start, -1)
            names = {end: ",".join(parts[start:end]).strip() for end in ends}
            end = next((end for end in ends if names[end].casefold() in known), start + 1)
            yield names[end]
            start = end

    return [[text] if text.casefold() in known else [*states(text)] for text in texts or ()] or None


def _threshold(outline: Outline, text: str) -> ThresholdEntry:
    node, rest = _split(outline, text, "NODE=STATE:P")
    state, _, probability = rest.rpartition(":")
    if not state:
        raise InputError(f"Write {quoted(text)} as NODE=STATE:P.")
    return load(ThresholdEntry, {"node": node, "state": state, "probability": probability})


def _split(outline: Outline, text: str, form: str) -> tuple[str, str]:
    cuts = [at for at, character in enumerate(text) if character == "="]
    if not cuts:
        raise InputError(f"Write {quoted(text)} as {form}.")
    cut = next((at for at in cuts if text[:at].strip() in outline.nodes), cuts[0])
    return text[:cut].strip(), text[cut + 1 :].strip()


def _test(outline: Outline, text: str) -> TestEntry:
    if text in outline.nodes or "=" not in text:
        return {"id": text}
    node, cost = _split(outline, text, "NODE=COST")
    with within(node):
        return {"id": node, "cost": checked(Amount, cost)}


def _weights(text: str) -> dict[str, float]:
    malformed = InputError(f"Write {quoted(text)} as STATE:X,STATE:Y, with numbers such as 0.25.")
    weights: dict[str, float] = {}
    pending: list[str] = []
    for part in text.split(","):
        pending.append(part)
        if ":" in part:
            state, _, number = ",".join(pending).rpartition(":")
            pending.clear()
            if state.strip() in weights:
                raise InputError(f"State {quoted(state.strip())} is given twice.")
            try:
                weights[state.strip()] = float(number)
            except ValueError:
                raise malformed from None
    if pending:
        raise malformed
    return weights
