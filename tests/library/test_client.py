import time
from datetime import UTC, datetime
from itertools import islice

import pytest
from standardwebhooks import Webhook
from werkzeug import Response

import weighbridge
from tests.service import served
from weighbridge.domain.shapes import to_json
from weighbridge.library import client as client_module
from weighbridge.storage import keys
from weighbridge.storage.jobs import jobs_of


@pytest.fixture
def trouble(admin, service, monkeypatch):
    """A client, and a list of what a proxy does to its next calls: each (passes it on, answer)."""
    monkeypatch.setattr(client_module, "_FIRST_PAUSE", 0.001)
    faults = []

    def proxy(environ, start_response):
        if not faults:
            return service.app(environ, start_response)
        passes_it_on, answer = faults.pop(0)
        if passes_it_on:
            Response.from_app(service.app, environ, buffered=True)
        return answer(environ, start_response)

    with served(proxy) as url, weighbridge.Client(url, admin.key["key"], retries=2) as client:
        assert client._principal
        yield client, faults


def test_an_event_whose_answer_was_lost_is_sent_again_and_counts_once(trouble):
    client, faults = trouble
    faults += [(True, Response(status=504)), (False, Response(status=429))]
    assert client.case("c1").record("E1", {"true": 2, "false": 1}).version == 2
    assert (faults, client.case("c1").version) == ([], 2)
    faults += [(False, Response(status=503))] * 3
    with pytest.raises(weighbridge.ServiceError, match="give it id="):
        client.case("c1").record("E2", "true")


def test_what_could_take_effect_twice_is_repeated_only_if_it_was_turned_away(trouble, service):
    client, faults = trouble
    faults += [(False, Response(status=429)), (True, Response(status=502))]
    with pytest.raises(weighbridge.ServiceError, match="may have taken effect"):
        client.subscribe("http://127.0.0.1:9/")
    assert service.rows()["subscriptions"] == 1


def test_the_key_goes_to_no_other_address(trouble):
    client, faults = trouble
    heard = []

    def other(environ, start_response):
        heard.append(environ)
        return Response()(environ, start_response)

    with served(other) as elsewhere:
        for status in (202, 307):
            faults.append(
                (False, Response('{"status": "pending"}', status, {"Location": elsewhere}))
            )
            with pytest.raises(weighbridge.ServiceError):
                client.case("c1").plan(budget=1)
    assert heard == []


def test_a_job_is_followed_and_an_interrupt_cancels_it(client, service):
    def interrupt(_):
        raise KeyboardInterrupt

    service.paused = True
    with pytest.raises(KeyboardInterrupt):
        client.case("c1").plan(budget=1, progress=interrupt)
    with service.database.read() as connection:
        assert jobs_of(connection, "north") == []
    assert client.case("c1").plan(budget=1, progress=lambda _: service.work()).tree.test == "E1"


def test_lists_and_the_feed_are_followed_to_their_ends(client):
    for number in range(4):
        client.open_case(f"k{number}", "m")
    assert [each.id for each in client.cases(limit=2)] == ["k3", "k2", "k1", "k0", "c1"]
    assert [each.id for each in client.cases(ids=["k1", "c1"])] == ["k1", "c1"]
    *_, last = client.changes()
    assert list(client.changes(last.cursor)) == []
    client.case("k1").record("E1", "true")
    [page] = islice(client.changes(last.cursor, types=["advice.changed"], follow=True), 1)
    assert [(each.subject, each.data.advice.test) for each in page.items] == [("k1", "E2")]


def test_a_webhook_is_trusted_only_if_it_is_signed_unaltered_and_recent(client):
    secret, change = client.subscribe("http://127.0.0.1:9/").secret, next(client.changes()).items[0]
    body = to_json(change)

    def signed(at):
        signature = Webhook(secret).sign(change.id, datetime.fromtimestamp(at, UTC), body.decode())
        return {
            "Webhook-Id": change.id,
            "Webhook-Timestamp": str(at),
            "Webhook-Signature": signature,
        }

    now, verify = int(time.time()), weighbridge.Client.verify_webhook
    assert verify(secret, body, signed(now)) == change
    bad_headers = ({}, signed(now - 600), signed(now) | {"Webhook-Signature": "nonsense"})
    for content, headers in ((body + b" ", signed(now)), *((body, each) for each in bad_headers)):
        with pytest.raises(weighbridge.InputError):
            verify(secret, content, headers)


def test_refusals_are_the_librarys_errors(client, model):
    with pytest.raises(weighbridge.NotFoundError):
        client.case("absent").assess()
    client.case("c1").record("E1", "true", id="a")
    with pytest.raises(weighbridge.ClashError) as clash:
        client.case("c1").record("E1", "false", id="a")
    assert clash.value.details == {"versions": [2]}
    errors = []
    for case in (client.case("c1"), weighbridge.Case(model)):
        with pytest.raises(weighbridge.InputError) as refusal:
            case.record("E1", "ture")
        errors.append(str(refusal.value))
    assert errors[0] == errors[1]
    with pytest.raises(weighbridge.InputError):
        client.case("../keys")


def test_a_stored_case_moves_imports_and_is_disclosed(client, model, tmp_path):
    case = client.case("c1")
    (tmp_path / "lab.csv").write_text("case,report,test,result\nc1,R-1,E1,true\n")
    assert client.import_results(tmp_path / "lab.csv").counts["added"] == 1
    client.put_model("other", client.model("m"))
    case.move("other")
    assert (case.details().model, len(list(case.events()))) == ("other", 3)
    assert not weighbridge.verify(case.bundle(withhold=["note"]), case.assess().head).failed
    assert "Case report: c1" in case.report(["true", "false"])
    case.retract(case.findings[0])
    assert (case.findings, case.assess(version=2).posteriors["H"]["true"]) == (
        [],
        pytest.approx(10 / 11),
    )
    assert [item.case for item in client.triage(1).items] == ["c1"]


def test_a_finding_is_named_by_its_case_and_its_sender_as_well_as_its_id(client, service, tmp_path):
    key = keys.create(service.database, "north", "analyst", "colleague").key
    case, other = client.case("c1"), client.open_case("c2", "m")
    case.record("E1", "true", id="1")
    for foreign in (other.record("E1", "false", id="1"), other.findings[0]):
        with pytest.raises(weighbridge.InputError, match="another case"):
            case.retract(foreign)
    with weighbridge.Client(f"{client._http.base_url}/v1/", key) as colleague:
        case.retract(colleague.case("c1").record("E2", "true", id="1"))
    (tmp_path / "lab.csv").write_text("case,report,test,result\nc1,R1,E2,false\n")
    [row] = client.import_results(tmp_path / "lab.csv", source="lab").rows
    assert [each.node for each in case.findings] == ["E1", "E2"]
    case.retract(row)
    assert [each.node for each in case.findings] == ["E1"]
    case.retract({"event": "1"})
    assert case.findings == []


@pytest.mark.parametrize("suffix", [None, ".json", ".bif"])
def test_storing_an_edited_model_keeps_a_colleagues_edit(client, tmp_path, suffix):
    def edited(model, at, table):
        document = model.to_dict()
        document["nodes"][at]["table"] = table
        return weighbridge.Model(document)

    mine = edited(client.model("m"), 1, [[0.5, 0.5], [0.25, 0.75]])
    if suffix:
        mine.save(tmp_path / f"m{suffix}")
        mine = weighbridge.load(tmp_path / f"m{suffix}")
    client.put_model("m", edited(client.model("m"), 0, [[0.3, 0.7]]))
    client.put_model("m", mine)
    tables = [node["table"] for node in client.model("m").to_dict()["nodes"][:2]]
    assert tables == [[[0.3, 0.7]], [[0.5, 0.5], [0.25, 0.75]]]


def test_patience_is_kept_to_and_a_job_that_another_cancels_is_asked_again(client, admin, service):
    service.paused = True
    with weighbridge.Client(str(client._http.base_url), admin.key["key"], patience=1.5) as hasty:
        waits = set()
        hasty._http.event_hooks["request"].append(lambda sent: waits.add(sent.headers["Prefer"]))
        with pytest.raises(weighbridge.ServiceError, match=r"No answer after 1\.5 s"):
            hasty.case("c1").plan(budget=1)
    assert waits == {"wait=1"}

    def cancel(_):
        if service.paused:
            with service.database.read() as connection:
                [job] = jobs_of(connection, "north")
            client.request("DELETE", f"/v1/jobs/{job.token}")
            service.paused = False

    assert client.case("c1").plan(budget=1, progress=cancel).tree.test == "E1"


def test_a_followed_feed_outlasts_an_outage(trouble):
    client, faults = trouble
    faults += [(False, Response(status=503))] * 5
    assert (next(client.changes(follow=True)).items[0].data.case, faults) == ("c1", [])


def test_any_call_and_any_list_can_be_reached(client):
    assert b"based_on" in client.request("GET", "/v1/models/m/export", format="yaml")
    assert list(client.items("/v1/people", principal=["nobody", "at all"])) == []
    assert (list(client.cases(ids=[])), len(list(client.cases(ids=["c1", "c9"])))) == ([], 1)
    with pytest.raises(weighbridge.InputError, match="no model"):
        client.triage(5, model="absent")


def test_an_update_and_a_move_can_be_guarded_by_the_version_seen(client):
    case = client.case("c1")
    sent = case.record("E1", "true")
    assert case.update(budget=3, id="budget").version == case.update(budget=3, id="budget").version
    with pytest.raises(weighbridge.ClashError):
        case.update(budget=4, seen_version=1)
    case.move("m", retract=[sent], seen_version=3)
    assert case.findings == []
