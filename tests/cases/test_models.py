import json

import pytest
import yaml

from tests.support import child, every_pair_tested, example, network, node

NOW = {"Prefer": "wait=0"}
BIF = "variable H { type discrete[2] {a, b}; } probability (H) { table 0.3333, 0.6666; }"


def test_only_a_change_makes_a_revision_and_old_ones_stay(admin):
    first = admin.get("/v1/models/m").json
    as_yaml = yaml.safe_dump(example("two-tests"))
    assert admin.call("PUT", "/v1/models/m?format=yaml", as_yaml, 200).json["revision"] == 1
    assert admin.put_model(first["document"], expect=200)["revision"] == 1
    assert admin.put_model("telling-pair")["revision"] == 2
    assert admin.put_model()["revision"] == 3
    assert admin.get("/v1/models/m/revisions/1").json == first
    assert (first["document"]["name"], first["created_by"]) == ("m", "office")
    assert [each["revision"] for each in admin.get("/v1/models/m/revisions").json["items"]] == [
        1,
        2,
        3,
    ]
    admin.get("/v1/models/m/revisions/4", 404)


def test_a_bif_file_is_stored_with_its_rescaled_rows_and_a_case_must_name_the_hypothesis(admin):
    stored = admin.call("PUT", "/v1/models/b?format=bif&illustrative=false", BIF, 201).json
    assert "summed to 0.9999" in stored["notes"][0]
    assert "Its roots: 'H'" in admin.open("c2", 422, model="b")["detail"]
    admin.open("c2", model="b", hypothesis="H")
    found = admin.assessment("c2")
    assert found["prior"]["a"] == pytest.approx(1 / 3)
    assert found["model"] == {"name": "b", "revision": 1, "illustrative": False}


def test_a_bad_model_is_refused_and_not_kept(admin, service):
    refusal = admin.put_model(network(node("E", [[0.99, 0.001]])), "bad", 422)
    assert refusal["errors"][0]["pointer"] == "#/nodes/1/table"
    assert "GB" in admin.put_model(every_pair_tested(30), "bad", 422)["detail"]
    admin.get("/v1/models/bad", 404)
    with service.database.read() as connection:
        assert connection.exec_driver_sql("SELECT count(content) FROM uploads").scalar() == 0


def test_slow_uploads_answer_202_and_take_effect_in_the_order_sent(admin, service):
    service.paused = True
    documents = [json.dumps(network(child("E", p, 0.5))) for p in (0.1, 0.2, 0.3)]
    locations = [admin.call("PUT", "/v1/models/m", each, 202, NOW).location for each in documents]
    admin.get(locations[0], 202)
    service.queue.reverse()
    service.work()
    assert [admin.get(location, 201).json["revision"] for location in locations] == [2, 3, 4]


def test_the_sweep_recovers_an_upload_whose_message_was_lost(admin, service):
    service.paused = True
    location = admin.call("PUT", "/v1/models/new", example("two-tests"), 202, NOW).location
    service.queue.clear()
    service.sweep_later()
    assert admin.get(location, 201).json["name"] == "new"
