import hashlib
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import rfc8785
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from weighbridge.errors import InputError
from weighbridge.storage.backup import upgrade
from weighbridge.storage.tables import metadata


def test_the_migrations_give_exactly_the_tables_in_use(database):
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_database_from_a_later_version_is_refused(database):
    with database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match="newer Weighbridge"):
        upgrade(database)


def test_opening_is_version_1_and_may_be_repeated(admin):
    first = admin.open("c2", reference="12345/27")
    admin.send("case.updated", {"title": "Later"}, case="c2")
    admin.put_model("file-sharing")
    assert first["version"] == 1
    assert admin.open("c2", reference="12345/27") == first | {"repeated": True}
    admin.open("c2", reference="other", expect=409)


def test_the_same_event_again_gets_the_first_answer(admin):
    first = admin.record("E1", {"true": 2, "false": 1}, "a")
    admin.record("E2", "true")
    assert admin.record("E1", {"false": 1.0, "true": 2.0}, "a") == first
    assert len(admin.events()) == 3


def test_an_id_cannot_be_reused_for_other_content(admin):
    admin.record("E1", "true", "a")
    admin.record("E1", "false", "a", expect=409)
    admin.send("finding.recorded", {"node": "E1", "state": "true"}, "a", 409, performed_by="Unit 4")


def test_ids_belong_to_their_sender_and_survive_a_change_of_key(admin, service):
    lab, same_lab = (service.client("reporter", principal="lab") for _ in range(2))
    first = lab.record("E1", "true", "a")
    assert same_lab.record("E1", "true", "a") == first
    assert admin.record("E1", "true", "a")["version"] == first["version"] + 1


def test_an_event_records_who_sent_it_and_when(admin):
    more = {"occurred_at": "2027-01-02T10:00:00+01:00", "performed_by": "Unit 4"}
    admin.send("finding.recorded", {"node": "E1", "state": "TRUE"}, "a", **more)
    opened, event = admin.events()
    assert (event["sender"], event["key_id"]) == ("office", admin.key["id"])
    assert (event["occurred_at"], event["performed_by"]) == (
        "2027-01-02T09:00:00.000000Z",
        "Unit 4",
    )
    assert (event["data"]["state"], event["resolved"]) == ("TRUE", {"state": "true"})
    assert event["recorded_at"] > opened["recorded_at"]


def test_the_chain_can_be_checked_from_the_listing_and_holds_no_free_text(admin):
    admin.record("E1", {"true": 1e-9, "false": 1e30}, "a", note="secret", exhibit="secret")
    admin.send("finding.retracted", {"event": "a", "reason": "secret"}, performed_by="secret")
    head = admin.update(title="secret", reference="secret", prior={"true": 0.1, "false": 0.9})[
        "head"
    ]

    previous = admin.get("/v1/models/m").json["digest"]
    for event in admin.events():
        stated, salts = event.pop("hash"), event.pop("salts")
        for field, salt in salts.items():
            holder = event if field == "performed_by" else event["data"]
            holder[field] = hashlib.sha256((salt + holder[field]).encode()).hexdigest()
        assert event["previous"] == previous
        assert "secret" not in json.dumps(event)
        entry = rfc8785.dumps({**event, "agency": "north", "case": "c1"})
        previous = hashlib.sha256(entry).hexdigest()
        assert previous == stated
    assert previous == head == admin.assessment()["head"]


def test_concurrent_events_each_get_one_version(admin, service):
    service.paused = True
    with ThreadPoolExecutor(8) as pool:
        receipts = list(pool.map(lambda i: admin.record("E1", "true", f"id{i // 2}"), range(60)))
    assert receipts[::2] == receipts[1::2]
    assert sorted(each["version"] for each in receipts[::2]) == list(range(2, 32))
    events = admin.events()
    assert [each["previous"] for each in events[1:]] == [each["hash"] for each in events[:-1]]


def test_concurrent_openings_make_one_case(admin, service):
    service.paused = True
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(lambda _: admin.open("c2")["head"], range(16)))) == 1


def test_listings_page_and_filter(admin):
    for number in range(2, 7):
        admin.open(f"c{number}", title=f"Fraud {number}0%", reference=f"{number}/27")
    admin.update(status="closed")
    admin.record("E1", "true")

    def listed(path, field="id"):
        found = []
        while path:
            page = admin.get(path).json
            found, path = found + [item[field] for item in page["items"]], page["next"]
        return found

    assert listed("/v1/cases?limit=2&status=open") == ["c6", "c5", "c4", "c3", "c2"]
    assert listed("/v1/cases?q=FRAUD+3") == listed("/v1/cases?reference=3/27") == ["c3"]
    assert listed("/v1/cases?q=d%250") == listed("/v1/cases?model=other") == []
    assert listed("/v1/cases/c1/events?limit=1", "version") == [1, 2, 3]
    assert listed("/v1/cases/c1/events?type=case.updated&sender=office", "version") == [2]
    assert listed("/v1/cases/c1/assessments?limit=2", "version") == [1, 2, 3]
    assert listed("/v1/models?q=M", "name") == ["m"]
