"""The later report wins in any order, and only `restore` brings back a retracted result."""

from itertools import permutations
from random import Random

import pytest
from sqlalchemy import event

from tests.intake.test_imports import send, statuses
from tests.support import child, network, p_true
from weighbridge.service.imports import Import

HEADER = "case,report,test,result,date,comment\n"
TRUE, FALSE = pytest.approx(10 / 11), pytest.approx(0.9 / 1.89)


def row(result="true", date="2026-12-01", comment="", case="c1"):
    return f"{HEADER}{case},R-1,E1,{result},{date},{comment}"


@pytest.mark.parametrize("by", ["one reporter", "colleagues"])
def test_the_latest_report_wins_in_any_order(admin, service, by):
    reports = [("true", "2026-12-01"), ("false", "2026-12-20 01:00"), ("true", "2026-12-20 02:00")]
    lab = service.client("reporter")
    senders = [lab if by == "one reporter" else service.client("analyst") for _ in reports]
    for count, expected in ((2, FALSE), (3, TRUE)):
        for number, order in enumerate(permutations(reports[:count])):
            admin.open(case := f"p{count}-{number}")
            for sender, report in zip(senders, order, strict=False):
                send(sender, row(*report, case=case))
            found = admin.assessment(case)
            assert (p_true(found), found["attention"]) == (expected, [])


AGAIN = [
    (row(comment="Resent"), ""),
    (row(), "timezone=America/New_York"),
    (row(), "timezone=Asia/Tokyo"),
    (row(date=""), ""),
    (row("TRUE"), "source=another"),
]


@pytest.mark.parametrize("role", [None, "analyst", "reporter"])
@pytest.mark.parametrize("how", ["retracted", "corrected", "imported anew"])
def test_a_withdrawn_row_stays_out_however_it_comes_again(admin, service, role, how):
    first = send(admin, row())["rows"][0]["event"]
    if how == "retracted":
        admin.retract(first, reason="Contaminated")
    elif how == "corrected":
        admin.record("E1", "false", supersedes=first)
    else:
        send(admin, row("false"))
    sender = service.client(role) if role else admin
    for content, query in AGAIN:
        report = send(sender, content, query)
        assert role == "reporter" or statuses(report) == ["outdated"]
        found = admin.assessment()
        assert (p_true(found), found["attention"]) == (0.5 if how == "retracted" else FALSE, [])


@pytest.mark.parametrize("role", [None, "analyst", "reporter"])
def test_restore_brings_a_retracted_row_back(admin, service, role):
    admin.retract(send(admin, row())["rows"][0]["event"])
    sender = service.client(role) if role else admin
    send(sender, row(date="2026-12-30"))
    assert p_true(admin.assessment()) == 0.5
    send(sender, row(), "restore=true")
    assert (p_true(admin.assessment()), admin.assessment()["attention"]) == (TRUE, [])


@pytest.mark.parametrize("role", [None, "analyst", "reporter"])
def test_retracting_a_row_takes_its_later_copies(admin, service, role):
    first = send(admin, row())["rows"][0]["event"]
    send(service.client(role) if role else admin, row(comment="Resent"))
    admin.retract(first)
    assert (p_true(admin.assessment()), admin.assessment()["attention"]) == (0.5, [])


def test_retracting_only_the_copy_asks_about_the_original(admin, service):
    send(admin, row())
    copy = send(service.client("reporter"), row())["rows"][0]
    admin.retract(copy["event"], sender=copy["sender"])
    assert [each["code"] for each in admin.assessment()["attention"]] == ["original-retracted"]
    send(admin, row(), "restore=true")
    assert (p_true(admin.assessment()), admin.assessment()["attention"]) == (TRUE, [])


def test_another_result_for_a_retracted_row_counts_with_attention(admin):
    admin.retract(send(admin, row())["rows"][0]["event"])
    assert statuses(send(admin, row("false", "2026-12-20"))) == ["changed"]
    assert (p_true(admin.assessment()), admin.assessment()["advice"]["action"]) == (
        FALSE,
        "resolve",
    )


def test_two_labs_that_number_their_reports_alike_do_not_correct_each_other(admin):
    send(admin, row(), "source=north-lab")
    assert statuses(send(admin, row("false", "2026-12-20"), "source=south-lab")) == ["added"]
    assert admin.assessment()["status"] == "conflict"


def test_an_old_file_still_imports_after_a_move_has_renamed_its_test(admin):
    send(admin, row())
    admin.put_model(network(child("DNA", 0.1, 0.01)))
    admin.update(revision=2, rename={"E1": "DNA"})
    assert statuses(send(admin, row())) == ["unchanged"]
    assert send(admin, row(comment="New"))["rows"][0]["node"] == "DNA"
    assert "another node" in send(admin, row("false"), expect=422)["detail"]


def test_a_row_stays_where_a_move_has_put_it(admin):
    first = send(admin, row())["rows"][0]["event"]
    admin.update(revision=1, map=[{"event": first, "node": "E2"}])
    send(admin, row(comment="New"))
    assert p_true(admin.assessment()) == pytest.approx(7 / 12)
    assert "another node" in send(admin, row("false"), expect=422)["detail"]


@pytest.mark.parametrize("seed", range(12))
def test_whoever_imports_them_the_latest_report_counts_alone_or_in_a_conflict(admin, service, seed):
    random, results = Random(seed), {}
    reporters = [service.client("reporter") for _ in range(2)]
    senders = random.sample([admin, service.client("analyst"), *reporters], random.randint(2, 3))
    for step in range(8):
        day, sender = random.randrange(1, 28, 3), random.choice(senders)
        is_newest = day > max(results, default=0)
        result = results.setdefault(day, random.choice(("true", "false")))
        send(sender, row(result, f"2026-12-{day:02}", random.choice(("", step))))
        counted = {each["state"] for each in admin.get("/v1/cases/c1").json["findings"]}
        assert results[max(results)] in counted
        if is_newest and sender not in reporters:
            assert counted == {result}
        assert admin.assessment()["attention"] == []


def test_a_row_that_repeats_a_retracted_correction_by_hand_needs_attention(admin):
    first = send(admin, row("false"))["rows"][0]["event"]
    admin.record("E1", "true", "by-hand", supersedes=first)
    admin.retract("by-hand")
    send(admin, row("true"))
    assert admin.assessment()["attention"][0]["events"] == [f"{first}#2", "by-hand"]
    send(admin, row("true"), "restore=true")
    assert (p_true(admin.assessment()), admin.assessment()["attention"]) == (TRUE, [])


def test_a_date_with_no_time_stands_for_its_whole_day(admin):
    send(admin, row(date="2026-12-01 14:00"))
    assert statuses(send(admin, row("false"))) == ["changed"]


def test_a_rows_id_says_nothing_of_its_exhibit(admin):
    def ids(case, *exhibits):
        rows = "\n".join(f"{case},R-1,E1,true,{exhibit}" for exhibit in exhibits)
        return [
            r["event"].split("#")[0]
            for r in send(admin, f"case,report,test,result,exhibit\n{rows}")["rows"]
        ]

    admin.open("c2")
    first = ids("c1", "AB/1", "Jacket")
    assert (ids("c2", "Seat", "Glove"), ids("c1", "jacket", "AB / 1")) == (first, first[::-1])


def test_a_reporter_retracts_its_own_row_by_the_names_in_the_answer(admin, service):
    lab = service.client("reporter")
    [answer] = send(lab, row(), "source=lims")["rows"]
    service.client("reporter").retract(answer["event"], sender=answer["sender"], expect=403)
    lab.retract(answer["event"], sender=answer["sender"])
    assert p_true(admin.assessment()) == 0.5


def test_a_row_dated_far_ahead_is_refused(admin):
    assert "in the future" in send(admin, row(date="2072-12-01"), expect=422)["detail"]


@pytest.mark.parametrize("typed", ["AB/27", "ab/27"])
def test_a_reference_that_a_restricted_case_shares_is_refused(admin, service, typed):
    admin.open("hidden", reference="AB/27", restricted_to=["office"])
    lab = service.client("reporter")
    assert "No case has" in send(lab, row(case=typed), expect=422)["detail"]
    admin.open("shown", reference=typed)
    detail = send(lab, row(case=typed), expect=422)["detail"]
    assert ("Give the case's id" in detail, "hidden" in detail) == (True, False)
    assert send(lab, row(case=typed), "case=shown")["rows"][0]["case"] == "shown"


def test_an_id_that_is_another_cases_reference_needs_saying(admin):
    admin.open("c2", reference="c1")
    assert "`by_id`" in send(admin, row(), expect=422)["detail"]
    assert send(admin, row(), "by_id=true")["rows"][0]["case"] == "c1"


@pytest.mark.usefixtures("database_address")  # Its listeners must not outlast it.
def test_unknown_cases_are_looked_up_together_and_with_no_lock(admin, service):
    content = HEADER + "\n".join(f"x{number},R-1,E1,true,," for number in range(1_000))
    statements = {engine: [] for engine in (service.database._reader, service.database._writer)}
    for engine, seen in statements.items():
        event.listen(engine, "before_cursor_execute", lambda *a, seen=seen: seen.append(a[2]))
    assert len(send(admin, content, "dry_run=true", 422)["errors"]) == 100
    assert [sum("FROM cases" in s for s in seen) for seen in statements.values()] == [4, 0]


def test_a_case_that_changes_while_its_rows_are_checked_is_checked_again(admin, monkeypatch):
    first, draft = send(admin, row())["rows"][0]["event"], Import.__init__

    def then_retract(*arguments):
        draft(*arguments)
        admin.retract(first)

    monkeypatch.setattr(Import, "__init__", then_retract)
    assert statuses(send(admin, row(comment="Resent"))) == ["outdated"]
    assert p_true(admin.assessment()) == 0.5
