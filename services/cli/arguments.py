"""Reads options such as `--finding NODE=STATE`, where a name may itself hold `=`, `:` or `,`."""

from collections.abc import Iterator, Sequence
from typing import Any

from schemas.events import SettingsSchema, ThresholdSchema
from schemas.fields import Amount, load
from services.errors import InputError, within
from services.reasoning.findings import Finding, read_finding
from services.reasoning.outline import Node, Outline
from services.reasoning.sources import read_report
from services.wording import quoted


def read_findings(
    outline: Outline, findings: Sequence[str], likelihoods: Sequence[str], reports: Sequence[str]
) -> list[Finding]:
    read = []
    for text in findings:
        with within("--finding"):
            read.append(read_finding(outline, *_split(outline, text, "NODE=STATE")))
    for run, text in enumerate(likelihoods):
        with within("--likelihood"):
            node, weights = _split(outline, text, "NODE=STATE:X,STATE:Y")
            read.append(read_finding(outline, node, _weights(weights), str(run), keep_open=True))
    for text in reports:
        with within("--report"):
            source, colon, said = text.partition(":")
            if not colon:
                raise InputError(f"Write {quoted(text)} as SOURCE:INDICATOR=STATE.")
            read.append(
                read_report(outline, source.strip(), *_split(outline, said, "INDICATOR=STATE"))
            )
    return read


def read_settings(
    outline: Outline,
    *,
    hypotheses: Sequence[str],
    tests: Sequence[str],
    prior: str | None,
    thresholds: Sequence[str],
    verbal_scale: str | None = None,
    **plain: Any,
) -> dict[str, Any]:
    settings: dict[str, Any] = {"hypothesis": hypotheses or None, **plain}
    if tests:
        with within("--test"):
            settings["tests"] = [_test(outline, text) for text in tests]
    for name, text in (("prior", prior), ("verbal_scale", verbal_scale)):
        with within(f"--{name.replace('_', '-')}"):
            settings[name] = text if text is None else _weights(text)
    with within("--verbal-scale"):
        load(SettingsSchema().fields["verbal_scale"], settings["verbal_scale"])
    with within("--threshold"):
        settings["thresholds"] = [_threshold(outline, text) for text in thresholds]
    return settings


def split_propositions(hypothesis: Node, texts: Sequence[str] | None) -> list[list[str]] | None:
    """Commas part the states of one proposition, but for those within a state's own name."""
    known = {state.casefold() for state in hypothesis.states}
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


def _threshold(outline: Outline, text: str) -> Any:
    node, rest = _split(outline, text, "NODE=STATE:P")
    state, _, probability = rest.rpartition(":")
    if not state:
        raise InputError(f"Write {quoted(text)} as NODE=STATE:P.")
    return load(ThresholdSchema(), {"node": node, "state": state, "probability": probability})


def _split(outline: Outline, text: str, form: str) -> tuple[str, str]:
    cuts = [at for at, character in enumerate(text) if character == "="]
    if not cuts:
        raise InputError(f"Write {quoted(text)} as {form}.")
    cut = next((at for at in cuts if text[:at].strip() in outline.nodes), cuts[0])
    return text[:cut].strip(), text[cut + 1 :].strip()


def _test(outline: Outline, text: str) -> dict[str, Any]:
    if text in outline.nodes or "=" not in text:
        return {"id": text}
    node, cost = _split(outline, text, "NODE=COST")
    with within(node):
        return {"id": node, "cost": load(Amount(), cost)}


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
