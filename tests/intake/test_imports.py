import pytest

from tests.support import p_true

HEADER = "case,report,test,result\n"
FIRST = f"{HEADER}c1,R-1,E1,true\nc1,R-1,E2,true\n"
CORRECTED = f"{HEADER}c1,R-1,E1,false\nc1,R-1,E2,true\n"


def send(client, content, query="", expect=200):
    return client.call("POST", f"/v1/imports?{query}", content, expect).json


def statuses(report):
    return [row["status"] for row in report["rows"]]


def test_importing_twice_adds_nothing_in_whatever_letter_case(admin, service):
    lab = service.client("reporter")
    assert statuses(send(lab, FIRST)) == ["added", "added"]
    assert p_true(admin.assessment()) == pytest.approx(14 / 15)
    assert (
        statuses(send(lab, FIRST.upper()))
        == statuses(send(lab, FIRST))
        == ["unchanged", "unchanged"]
    )
    assert len(admin.events()) == 3


def test_a_changed_row_supersedes_and_an_old_file_does_not_undo_that(admin):
    send(admin, FIRST)
    assert statuses(send(admin, CORRECTED)) == ["changed", "unchanged"]
    assert admin.events()[-1]["data"]["supersedes"] == admin.events()[1]["id"]
    assert statuses(send(admin, FIRST)) == ["outdated", "unchanged"]
    assert p_true(admin.assessment()) == pytest.approx(0.63 / (0.63 + 0.495))
    assert statuses(send(admin, FIRST, "restore=true")) == ["changed", "unchanged"]
    assert p_true(admin.assessment()) == pytest.approx(14 / 15)


def test_a_row_whose_finding_was_retracted_stays_out_and_says_so(admin):
    event = send(admin, FIRST)["rows"][0]["event"]
    admin.retract(event)
    assert statuses(send(admin, FIRST)) == ["outdated", "unchanged"]
    assert p_true(admin.assessment()) == pytest.approx(7 / 12)
    assert statuses(send(admin, FIRST, "restore=true")) == ["changed", "unchanged"]
    assert p_true(admin.assessment()) == pytest.approx(14 / 15)


def test_a_dry_run_reports_the_same_and_records_nothing(admin):
    dry = send(admin, FIRST, "dry_run=true")
    assert (len(admin.events()), admin.assessment()["version"]) == (1, 1)
    assert send(admin, FIRST) == dry | {"dry_run": False}
    assert (dry["rows"][0]["node"], dry["rows"][0]["state"], dry["counts"]["added"]) == (
        "E1",
        "true",
        2,
    )


def test_every_bad_row_is_named_and_no_row_is_recorded(admin):
    bad = "c1,R-2,E9,true\n\nc9,R-3,E1,true\nc1,,E1,true\nc1,R-1,E1,false\nc1,R-4,E1,ture\n"
    details = [each["detail"] for each in send(admin, FIRST + bad, expect=422)["errors"]]
    expected = [
        "Row 4 (code): There is no node 'E9'",
        "Row 6: No case has the id or reference 'c9'",
        "Row 7: It has no report",
        "Row 8: Row 2 has the same report and test, but differs",
        "Row 9 (result): Node 'E1' has no state 'ture'. Did you mean 'true'?",
    ]
    assert [
        detail[: len(start)] for detail, start in zip(details, expected, strict=True)
    ] == expected
    assert len(admin.events()) == 1


def test_a_case_is_named_by_its_id_its_reference_or_the_option(admin):
    admin.open("c2", reference="12345/27")
    assert send(admin, f"{HEADER}12345/27,R-1,E1,true")["rows"][0]["case"] == "c2"
    assert send(admin, "report,test,result\nR-1,E1,true", "case=c1")["rows"][0]["case"] == "c1"
    assert "names no case" in send(admin, "report,test,result\nR-1,E1,true", expect=422)["detail"]
    assert "not 'c2'" in send(admin, FIRST, "case=c2", 422)["detail"]
    admin.open("c3", reference="12345/27")
    assert "'c2', 'c3'" in send(admin, f"{HEADER}12345/27,R-2,E1,true", expect=422)["detail"]


def test_rows_go_through_the_sources_mapping_but_are_compared_before_it(admin):
    def map_to(*nodes):
        tests = [
            {"code": "DNA", "exhibit": f"AB/{i}", "node": n, "results": {"Match": "true"}}
            for i, n in enumerate(nodes, 1)
        ]
        admin.call("PUT", "/v1/mappings/lab", {"tests": tests})

    content = "case;report;test;exhibit;result;date\n"
    content += "c1;R-1;DNA;AB/1;Match;31.12.2026\nc1;R-1;DNA;AB/2;Match;"
    map_to("E1", "E2")
    assert [row["node"] for row in send(admin, content, "source=lab")["rows"]] == ["E1", "E2"]
    assert admin.events()[1]["occurred_at"] == "2026-12-31T00:00:00.000000Z"
    map_to("H")
    assert statuses(send(admin, content, "source=lab")) == ["unchanged", "unchanged"]


def test_slow_imports_take_effect_in_the_order_sent_and_only_their_sender_sees_them(admin, service):
    service.paused = True
    locations = [
        admin.call("POST", "/v1/imports", each, 202, {"Prefer": "wait=0"}).location
        for each in (FIRST, CORRECTED)
    ]
    service.queue.reverse()
    service.work()
    assert [statuses(admin.get(each).json)[0] for each in locations] == ["added", "changed"]
    service.client().get(locations[0], 404)
