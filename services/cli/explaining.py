"""An explanation as text for a terminal."""

from collections.abc import Mapping
from typing import Any

from services.cli.tables import table
from services.reasoning.explaining import phrases
from services.reasoning.propositions import as_claim, percent_of, total
from services.wording import decimal, listed, points

Answer = Mapping[str, Any]
MOST_STATES = 20


def explanation_text(found: Answer) -> str:
    ratio = found["likelihood_ratio"]
    first = ratio["propositions"][0]
    before, after = (percent_of(found[when], first) for when in ("prior", "posterior"))
    parts = [
        ratio["text"] + f" {phrases.USES_PRIOR}" * ratio["uses_prior"],
        _ratios(found["ratios"], found["posterior"]),
        f"As an aid to investigation: from a prior of {before}, "
        f"P({as_claim(first, found['hypothesis'])}) is now {after}.",
        _weights(found),
        f"Linked only to other hypotheses, and so not in this ratio: {listed(found['unlinked'])}."
        * bool(found["unlinked"]),
        f"Conflict score: {found['conflict_score']:.3g}. The findings fit each other"
        + (" worse than unrelated ones would." if found["conflict_score"] > 0 else "."),
        _sensitivities(found["sensitivities"]),
    ]
    return "\n\n".join(filter(None, parts))


def _ratios(ratios: Answer, posterior: Mapping[str, float]) -> str:
    """Two states have only the one ratio, which has been given."""
    if len(ratios) == 2:
        return ""
    shown = set(sorted(ratios, key=lambda state: -posterior[state])[:MOST_STATES])
    rows = [
        (state, phrases.state_figure(each), phrases.state_verdict(each))
        for state, each in ratios.items()
        if state in shown
    ]
    more = f"\nThese are the {len(rows)} most probable of {len(ratios):,} states; --json has all."
    text = table(rows, ("State", "Ratio against all the others", ""))
    return text + more * (len(rows) < len(ratios))


def _weights(found: Answer) -> str:
    first = found["likelihood_ratio"]["propositions"][0]
    rows = [
        (
            each["node"],
            _result(each),
            phrases.weight(each),
            f"{points(total(each['posterior_change'], first))} points",
        )
        for each in found["weights"]
    ]
    return table(rows, ("Finding", "Result", "log10 ratio", "Posterior")) if rows else ""


def _result(finding: Answer) -> str:
    if isinstance(result := finding["result"], str):
        return result
    weights = ", ".join(f"{state}: {weight:.4g}" for state, weight in result.items())
    return f"from {finding['source']} ({weights})" if finding["source"] else weights


def _sensitivities(entries: list[Answer]) -> str:
    rows = [
        (
            _entry_name(each),
            decimal(each["value"]),
            phrases.entry_range(each["range"]),
            phrases.ratio_range(each),
            phrases.signed(each["slope"]),
            phrases.entry_range(each["advice_holds"]),
        )
        for each in entries
    ]
    headers = ("Entry", "Value", "Tried from", "Ratio then", "Slope", "Same test advised from")
    return table(rows, headers) if rows else ""


def _entry_name(entry: Answer) -> str:
    given = ", ".join(map("=".join, entry["given"].items()))
    if "source" in entry:
        return f"P(what {entry['source']} reported | {given})"
    return f"P({entry['node']}={entry['state']}{' | ' * bool(given)}{given})"
