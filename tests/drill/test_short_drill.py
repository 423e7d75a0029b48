import pytest

from tests.drill.drill import run
from tests.drill.oracle import Oracle
from tests.drill.record import Record
from tests.support import example


@pytest.mark.parametrize(("store", "faults"), [("sqlite", 10), ("postgresql", 11)])
def test_each_kind_of_fault_loses_nothing(store, faults):
    """Other tests share the machine, so the time to recover is left to `make drill`."""
    drill = run(store, faults=faults, events=600, seed=0)
    assert drill.record.violations == []
    assert len(drill.recoveries) == faults


@pytest.mark.parametrize("harm", ["none", "lost", "counted twice", "stale"])
def test_the_judge_notices_harm(harm):
    record, oracle = Record(), Oracle(example("file-sharing"))
    data = {"node": "E1", "likelihood": {"yes": 0.9, "no": 0.1, "uncertain": 0.2}, "run": "a"}
    event = {"id": "a", "data": data}
    record.acknowledge("c", event, {"version": 2, "head": "h"})
    answers = list(oracle.answers([event, event | {"id": "b"}]))
    posterior, _ = answers[{"stale": 0, "counted twice": 2}.get(harm, 1)]
    record.see("c", {"version": 2, "status": "ok", "posteriors": {"H": dict(enumerate(posterior))}})
    ledger = [{}, event | {"version": 2, "hash": "h"}]
    record.judge("c", ledger[: 1 if harm == "lost" else 2], oracle)
    assert len(record.violations) == (harm != "none")
