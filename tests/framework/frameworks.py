"""Small frameworks for tests."""

from tests.support import EXAMPLES
from weighbridge.formats.model_files import format_of, read_document


def link(if_true, if_false):
    return {"if_true": if_true, "if_false": if_false}


def indicator(name, **links):
    return {"id": name, "links": links}


def framework(hypotheses, *indicators, **more):
    entries = [{"id": each} if isinstance(each, str) else each for each in hypotheses]
    return {
        "kind": "framework",
        "name": "f",
        "hypotheses": entries,
        "indicators": list(indicators),
        **more,
    }


def shipped(name):
    return read_document((EXAMPLES / name).read_bytes(), format_of(EXAMPLES / name))


def chance(assessment, name):
    return assessment["posteriors"][name]["true"]


# Everything that a framework can hold, once.
RICH = framework(
    [
        {"id": "A", "label": "=1+1", "prior": "1 in 5"},
        {"id": "B", "prior": "30%", "description": "Kept, though it has no cell."},
        {
            "id": "place",
            "states": ["home", "work", "away"],
            "prior": {"home": 0.5, "work": "likely-ish", "away": 0.1},
        },
        {"id": "innocent", "alternative_to": "A", "label": "-2, 'quoted'; é"},
    ],
    indicator("seen", A=link(0.9, 0.1), B=link(0.3, 0.1), innocent=link(1 / 3, 0.1 + 0.2))
    | {"category": "People/Witnesses"},
    indicator("motive", culprit={"if_A": 0.8, "if_B": 0.4, "if_none": 3e-20}),
    indicator("letter", motive=link("likely", "remote")) | {"label": "@cmd"},
    indicator(
        "mast",
        place={
            "if_home": {"n": 0.8, "s": 0.1, "e": 0.1},
            "if_work": {"n": 0.1, "s": 0.8, "e": 0.1},
            "if_away": {"n": 0.3, "s": 0.3, "e": 0.4},
        },
    )
    | {"states": ["n", "s", "e"]},
    {"id": "print"},
    {"id": "palm"},
    exclusions=[{"id": "culprit", "hypotheses": ["A", "B"]}],
    joints=[
        {
            "id": "hand",
            "indicators": ["print", "palm"],
            "hypotheses": ["A"],
            "table": [[0.6, 0.1, 0.1, 0.2], [0.05, 0.05, 0.05, 0.85]],
        }
    ],
    sources=[{"id": "witness", "true_positive": 0.9, "false_positive": 0.2}],
    scale={"likely-ish": 0.4},
    hypothesis="A",
)
