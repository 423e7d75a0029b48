from contextlib import suppress
from random import Random

import pytest

from tests.support import example, p_true
from weighbridge.domain.case import CaseState
from weighbridge.domain.events import NewEvent
from weighbridge.service.ledger import Ledger
from weighbridge.storage import events, keys
from weighbridge.storage.cases import find_case


def test_a_kept_fold_gives_what_a_fresh_one_would(admin, service):
    random = Random(0)
    for number in range(60):
        name, target = f"f{number}", f"f{random.randrange(60)}"
        if random.random() < 0.4 and target != name:
            admin.retract(target, name)
        else:
            weights = {"true": random.randint(1, 9), "false": 5}
            admin.record(random.choice(["E1", "E2"]), weights, name, run=f"{number % 20}")
        published = admin.assessment()
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(events, "_kept", {})
            fresh = admin.call("POST", "/v1/cases/c1/what-if", {}, 200).json
        assert fresh == published | {"origin": "what-if"}


def test_a_new_event_is_the_only_one_folded(admin, monkeypatch):
    for _ in range(20):
        admin.record("E1", "true")
    applied, apply = [], CaseState.apply
    monkeypatch.setattr(CaseState, "apply", lambda *each: applied.append(1) or apply(*each))
    admin.record("E2", "true")
    assert len(applied) == 1


def test_a_fold_of_events_that_were_rolled_back_is_not_used(admin, service):
    caller = keys.authenticate(service.database, admin.key["key"])
    event = {"id": "x", "type": "finding.recorded", "data": {"node": "E1", "state": "false"}}
    with suppress(ZeroDivisionError), service.database.write() as connection:
        Ledger(connection, find_case(connection, caller, "c1")).append(caller, NewEvent(**event))
        assert events.state_at(connection, find_case(connection, caller, "c1"), 2).register.in_force
        raise ZeroDivisionError
    admin.record("E1", "true")
    assert p_true(admin.assessment()) == pytest.approx(10 / 11)


def test_a_case_can_still_be_changed_after_a_move_that_mapped_a_finding(admin):
    admin.put_model(example("two-tests") | {"description": "Another"}, "other")
    admin.record("E1", "true", "a")
    admin.update(model="other", map=[{"event": "a", "node": "E2"}])
    admin.update(title="Moved")
    admin.send("test.updated", {"test": "E1", "cost": 3})
    assert [each["test"] for each in admin.assessment()["ranking"]] == ["E1"]
