"""Helpers that many tests share."""

import json
import os
import sys
import time
from importlib.resources import files
from itertools import combinations
from pathlib import Path

import pytest

from tests.answers import pose
from weighbridge.analysis.assessor import Assessor
from weighbridge.authoring.compiler import build_model
from weighbridge.domain.findings import read_finding
from weighbridge.formats.model_files import read_document

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
EXAMPLES = Path(str(files("weighbridge") / "examples"))


WEIGHBRIDGE = Path(sys.executable).with_name("weighbridge")


def require(found, what):
    """Skip without it, except in CI, where everything must be there."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not available")
    return found


def eventually(look, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "Gave up waiting."
        time.sleep(0.02)
    return found


def shared(path):
    require((SHARED / path).exists(), f"../shared/{path}")
    return SHARED / path


def example(name):
    return json.loads((EXAMPLES / f"{name}.json").read_text())


def node(name, table, parents=(), states=("true", "false"), **more):
    return {"id": name, "states": list(states), "parents": list(parents), "table": table, **more}


def child(name, if_true, if_false, parent="H"):
    return node(name, [[if_true, 1 - if_true], [if_false, 1 - if_false]], [parent])


def network(*nodes, prior=0.5, **more):
    """A Boolean hypothesis H, and the given nodes."""
    root = node("H", [[prior, 1 - prior]])
    return {"name": "example", "hypothesis": "H", "nodes": [root, *nodes], **more}


def every_pair_tested(causes):
    roots = [node(f"R{index}", [[0.5, 0.5]]) for index in range(causes)]
    table = [[0.9, 0.1], [0.5, 0.5], [0.4, 0.6], [0.1, 0.9]]
    pairs = combinations([root["id"] for root in roots], 2)
    return network(*roots, *(node(f"{a}-{b}", table, [a, b]) for a, b in pairs))


def model_from(source, file_format="json"):
    content = source if isinstance(source, str) else json.dumps(source)
    return build_model({"name": "example", **read_document(content.encode(), file_format)})


def assess(source, findings=None, **settings):
    model = model_from(source) if isinstance(source, dict) else source
    read = [read_finding(model.outline, *each, keep_open=True) for each in (findings or {}).items()]
    return Assessor(model, pose(model.outline, settings)).assess(read).to_dict()


def scores(assessment):
    return {entry["test"]: entry["score"] for entry in assessment["ranking"]}


def p_true(assessment):
    return assessment["posteriors"]["H"]["true"]
