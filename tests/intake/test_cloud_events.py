import pytest
from cloudevents.core.bindings.http import to_binary_event, to_structured_event
from cloudevents.core.v1.event import CloudEvent

from tests.support import p_true, scores

BATCH = {"Content-Type": "application/cloudevents-batch+json"}
FINDING = {"node": "E1", "state": "true"}
LAB = "urn:lab:north"


def cloud(id, data=FINDING, subject="c1", kind="finding.recorded", source=LAB):
    return {
        "specversion": "1.0",
        "id": id,
        "source": source,
        "type": kind,
        "subject": subject,
        "data": data,
    }


@pytest.mark.parametrize("path", ["/v1/events", "/v1/cases/c1/events"])
def test_either_mode_of_the_official_library_is_one_event_however_often_it_is_rebuilt(admin, path):
    def send(encode):
        attributes = {"id": "é 1%", "source": LAB, "type": "finding.recorded", "subject": "c1"}
        more = {"datacontenttype": "application/json", "performedby": "Unit 4", "traceparent": "x"}
        message = encode(CloudEvent(attributes | more, FINDING))
        return admin.call("POST", path, message.body, 202, message.headers).json

    assert send(to_structured_event) == send(to_binary_event)
    [_, event] = admin.events()
    assert (event["id"], event["sender"], event["principal"], event["performed_by"]) == (
        "é 1%",
        LAB,
        "office",
        "Unit 4",
    )
    assert event["occurred_at"] is not None


def test_an_id_belongs_to_its_source_not_to_the_key(admin, service):
    first = admin.call("POST", "/v1/events", cloud("a"), 202).json
    assert service.client("analyst").call("POST", "/v1/events", cloud("a"), 202).json == first
    admin.call("POST", "/v1/events", cloud("a", {"node": "E1", "state": "false"}), 409)
    assert (
        admin.call("POST", "/v1/events", cloud("a", source="urn:other"), 202).json["version"] == 3
    )


def test_a_batch_across_cases_reports_on_each_item(admin):
    admin.open("c2")
    batch = [
        cloud("a"),
        cloud("b", subject="absent"),
        7,
        cloud("c", {"node": "E1", "state": "?"}),
        cloud("d", subject="c2"),
        cloud("a"),
    ]
    items = admin.call("POST", "/v1/events", batch, 207, BATCH).json["items"]
    assert [(item["id"], item["status"], item.get("version")) for item in items] == [
        ("a", 202, 2),
        ("b", 404, None),
        (None, 422, None),
        ("c", 422, None),
        ("d", 202, 2),
        ("a", 202, 2),
    ]
    assert items[3]["problem"]["errors"][0]["pointer"] == "#/data/state"
    assert p_true(admin.assessment("c2")) == pytest.approx(10 / 11)
    admin.call("POST", "/v1/events", batch[:1], 202, BATCH)
    admin.call("POST", "/v1/events", [{}] * 1001, 422, BATCH)


def test_an_event_for_one_case_is_never_stored_on_another(admin):
    admin.open("c2")
    assert (
        admin.call("POST", "/v1/cases/c2/events", cloud("a"), 422).json["errors"][0]["pointer"]
        == "#/subject"
    )
    admin.call("POST", "/v1/events", cloud("a", subject=None), 422)


def test_borrowing_a_source_lets_a_reporter_withdraw_nothing(admin, service):
    lab, other = service.client("reporter"), service.client("reporter")

    def retract(client, id, target, expect=202):
        client.call(
            "POST", "/v1/events", cloud(id, {"event": target}, kind="finding.retracted"), expect
        )

    retract(other, "early", "a")
    lab.call("POST", "/v1/events", cloud("a"), 202)
    retract(other, "late", "a", 403)
    assert (
        list(scores(admin.assessment())),
        "another principal's" in admin.assessment()["notes"][0],
    ) == (["E2"], True)
    retract(lab, "own", "a")
    assert p_true(admin.assessment()) == 0.5
