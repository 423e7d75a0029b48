"""An action applies to what its user saw, and a page never shows stale state as current."""

import re

import pytest
from playwright.sync_api import expect

from tests.console.browser.driving import JARGON, unique
from tests.support import ROOT, child, network, node

HASHES = "Copy and source hashes match"


@pytest.fixture
def case(console, colleague):
    """Both have it open, and it has one result."""
    case = console.new_case()
    event = {"id": "lab-1", "type": "finding.recorded", "data": {"node": "E3", "state": "yes"}}
    event |= {"performed_by": "Digital unit", "occurred_at": "2020-03-04T09:30:17Z"}
    console.http.post(f"/v1/cases/{case}/events", json=event).raise_for_status()
    for each in (console, colleague):
        each.sign_in_as("analyst", f"/cases/{case}")
        each.at_version(2)
    return case


def findings(console, case):
    return console.read(f"/cases/{case}")["findings"]


def suspects(console, **fields):
    name, text = unique("burglary"), (ROOT / "tests/reasoning/three-suspects.yaml").read_text()
    console.http.put(f"/v1/models/{name}?format=yaml", content=text).raise_for_status()
    return console.new_case(name, **fields)


def test_a_correction_does_not_revive_what_a_colleague_has_retracted(console, colleague, case):
    console.button("Correct").click()
    colleague.button("Retract").click()
    colleague.submit("Retract", Reason="Wrong disk")
    said = console.refused("Correct to “no”")
    expect(said).to_contain_text(f"Retracted Withdraws version 2 ({HASHES}: yes)Reason: Wrong disk")
    expect(console.dialog.get_by_role("button")).to_have_text(["Cancel"])
    assert findings(console, case) == []


def test_a_retraction_is_refused_once_a_colleague_has_corrected_the_result(
    console, colleague, case
):
    console.button("Retract").click()
    colleague.button("Correct").click()
    colleague.submit("Correct to “no”")
    expect(console.refused("Retract")).to_contain_text(f"Corrected {HASHES}: no")
    expect(console.page.locator(".toast")).to_have_count(0)
    [finding] = findings(console, case)
    assert (finding["state"], finding["performed_by"]) == ("no", "Digital unit")
    assert finding["occurred_at"] == "2020-03-04T09:30:17.000000Z"


def test_a_setting_that_both_changed_is_shown_before_it_is_overwritten(console, colleague, case):
    for each in (console, colleague):
        each.button("Settings").click()
    colleague.submit("Save", Budget="500", Title="Theirs")
    console.dialog.get_by_label("Budget").fill("70")
    expect(console.refused("Save")).to_contain_text("Budget: 500")
    console.submit("Save")
    found = console.read(f"/cases/{case}")
    assert (found["budget"], found["title"]) == (70, "Theirs")


def test_after_a_lost_answer_a_changed_form_says_that_the_first_was_stored(console):
    case = console.new_case()
    console.sign_in(f"/cases/{case}/tests")
    console.button(f"Record: {HASHES}").click()
    console.lose_answers("**/events")
    expect(console.refused("Record “yes”")).to_contain_text("may or may not have been stored")
    console.page.unroute("**/events")
    said = console.refused("Record “no”")
    expect(said).to_contain_text(re.compile(f"Your first try was stored.*Recorded {HASHES}: yes"))
    assert [each["state"] for each in findings(console, case)] == ["yes"]


def test_a_new_case_with_a_used_id_is_never_taken_for_new(console, colleague):
    case = unique("case")
    for each in (colleague, console):
        key = each.sign_in_as("analyst", "/models/file-sharing")
        each.button("New case").click()
        expect(each.dialog.get_by_label("Hypothesis")).to_be_visible()
        each.dialog.get_by_label("Case id").fill(case)
    console.submit("Open the case")
    for title in ("", "Another"):
        colleague.dialog.get_by_label("Title").fill(title)
        expect(colleague.refused("Open the case")).to_contain_text(f"opened by {key['principal']}")
    assert "/models/" in colleague.page.url


def test_a_plan_follows_a_colleagues_budget_and_shows_what_it_costs(console, colleague):
    case = suspects(console)
    console.stack.send(case, "a", "test.updated", test="IDparade", status="done")
    console.sign_in(f"/cases/{case}/plan")
    plan = console.card("The plan")
    expect(plan).to_contain_text("cost 400")
    colleague.sign_in_as("analyst", f"/cases/{case}")
    colleague.button("Settings").click()
    colleague.submit("Save", Budget="410")
    expect(plan.locator(".terms").first.locator("dd")).to_have_text(["410", "150", "260"])
    expect(plan.locator(".tree .cost")).to_have_text(["cost 250"])

    console.page.get_by_label("Budget for this plan").fill("400")
    console.button("Plan").click()
    expect(plan).to_contain_text("It may spend 400, but the case has 260 left")


def test_weights_are_under_the_name_of_their_own_hypothesis(console):
    case = console.new_case(console.new_model())
    console.post_finding(case, "handbrake", "true")
    console.sign_in(f"/cases/{case}/weights")
    together = console.card("The findings together")
    expect(together).to_contain_text("49.5 times")
    console.stack.send(case, "a", "case.updated", hypothesis="speeding")
    expect(together).to_contain_text(re.compile("1.67 times.*HypothesisThe accident was caused"))
    expect(console.page.get_by_label("Hypothesis", exact=True)).to_have_value("speeding")


def test_withheld_text_stays_withheld_after_a_change_of_tab_and_a_reload(console):
    page, case = console.page, console.new_case()
    console.post_finding(case, "E3", "yes", note="A witness's name")
    console.sign_in(f"/cases/{case}/report")
    page.get_by_label("Note").check()
    console.tab("Tests")
    page.reload()
    console.tab("Report")
    with page.expect_download() as download:
        console.button("Download the bundle").click()
    assert "witness" not in download.value.path().read_text()


def test_with_several_suspects_a_result_shows_whoever_it_moves_most(console):
    console.sign_in(f"/cases/{suspects(console)}")
    parade = console.page.locator(".ranking > li", has_text="video parade")
    expect(parade.locator(".whom")).to_have_text(["A", "B", "unknown"])
    expect(parade.locator(".outcome strong")).to_contain_text(["69.4%", "69.4%", "74.2%"])


def test_priors_thresholds_and_propositions_are_set_and_shown_in_labels(console, colleague):
    page, case = console.page, suspects(console)
    console.sign_in(f"/cases/{case}/assumptions")
    console.button("Set the prior of Who broke in").click()
    console.dialog.get_by_label("“A”").fill("50")
    expect(console.refused("Save")).to_contain_text("These come to 130%")
    console.dialog.get_by_label("“unknown”").fill("30")
    console.submit("Save")
    console.at_version(2)
    console.button("Change the propositions").click()
    console.dialog.get_by_label("unknown").select_option("Neither")
    console.submit("Save")
    console.at_version(3)

    colleague.sign_in_as("analyst", f"/cases/{case}/assumptions")
    for each in (console, colleague):
        each.button("Add a threshold").click()
    console.submit("Add", Reached="99.85")
    colleague.dialog.get_by_label("Reached").fill("90")
    expect(colleague.refused("Add")).to_contain_text("Thresholds: 99.85% for “Who broke in: A”")
    found = console.read(f"/cases/{case}")
    assert found["priors"] == {"Offender": {"A": 0.5, "B": 0.2, "unknown": 0.3}}
    assert found["propositions"] == ["A", "B"]
    assert found["thresholds"] == [{"node": "Offender", "state": "A", "probability": 0.9985}]

    console.stack.assessed(console.post_finding(case, "DNA_A", "match"))
    console.at_version(5)
    console.button("Remove the threshold").click()
    console.submit("Remove")
    console.at_version(6)
    for tab in ("Overview", "Weights", "Audit trail", "Report"):
        console.tab(tab)
        shown = (page.frame_locator("iframe") if tab == "Report" else page).locator("main")
        expect(shown).to_contain_text("Sleeve tapings compared with A")
        assert not re.search(f"Offender|DNA_|{JARGON.pattern}", shown.inner_text()), tab


def test_a_move_shows_what_changes_and_gives_no_result_to_something_else(console):
    def labelled(name, label, **more):
        return child(name, 0.9, 0.1) | {"label": label, **more}

    before = [labelled("a", "Blood on the knife"), labelled("b", "Shoe"), labelled("c", "Swab")]
    model = console.new_model(network(*before))
    case = console.new_case(model)
    console.post_finding(case, "a", "true")
    console.post_finding(case, "b", "true")
    console.stack.send(case, "order", "test.updated", test="c", status="ordered")
    console.sign_in(f"/cases/{case}")
    console.at_version(4)
    after = [labelled("a", "Glass on the coat"), labelled("b", "Shoe", states=["fits", "differs"])]
    console.http.put(f"/v1/models/{model}", json=network(*after, labelled("d", "DNA")))
    console.beat()

    console.button("Move to revision 2").click()
    expect(console.dialog.locator("tbody tr").first).to_contain_text(
        "Blood on the knifeGlass on the coat"
    )
    ask = console.dialog.get_by_label
    ask("What does “Blood on the knife” become?").select_option("Nothing: retract its results")
    ask("What does “Swab” become?").select_option("DNA")
    ask("What does the result “Shoe: true” become?").select_option("fits")
    console.check_accessibility()
    console.submit("Move the case")
    found = console.read(f"/cases/{case}")
    assert [(each["node"], each["state"]) for each in found["findings"]] == [("b", "fits")]
    assert [test["status"] for test in found["tests"]] == ["open", "done", "ordered"]
    console.tab("Audit trail")
    expect(console.page.locator("tbody tr").nth(3)).to_contain_text("Blood on the knife: true")


def test_effort_shows_every_hypothesis_and_the_least_tested_first(console):
    def indicator(number):
        return {"id": f"e{number}", "links": {f"h{number}": {"if_true": 0.9, "if_false": 0.2}}}

    hypotheses = [{"id": f"h{number}", "label": f"Account {number}"} for number in range(8)]
    model = console.new_model({"hypotheses": hypotheses, "indicators": [*map(indicator, range(8))]})
    case = console.new_case(model)
    for number in range(7):
        console.post_finding(case, f"e{number}", "true")
    console.sign_in(f"/cases/{case}/tunnel-vision")
    shares = console.page.locator(".audit .share")
    expect(shares).to_have_count(8)
    expect(shares.first).to_have_text("0% Account 7")


def test_a_move_carries_what_the_case_holds_over_to_renamed_suspects(console, colleague):
    def with_states(*states):
        return {"hypothesis": "Who", "nodes": [node("Who", [[0.2, 0.3, 0.5]], states=states)]}

    model = console.new_model(with_states("A", "B", "other"))
    threshold = {"node": "Who", "state": "A", "probability": 0.9}
    settings = {"prior": {"A": 0.1, "B": 0.1, "other": 0.8}, "propositions": ["A", "B"]}
    case = console.new_case(model, thresholds=[threshold], **settings)
    console.stack.send(
        case, "a", "finding.recorded", node="Who", likelihood={"A": 5, "B": 2, "other": 1}
    )
    console.http.put(f"/v1/models/{model}", json=with_states("Lodger", "B", "other"))
    colleague.sign_in(f"/cases/{case}/tests")
    colleague.button("What if").click()
    colleague.page.get_by_label("Show").select_option("Nodes that are not tests")
    colleague.button("Suppose A").click()

    console.sign_in(f"/cases/{case}")
    console.button("Move to revision 2").click()
    console.dialog.get_by_label("the threshold of 90% for “Who: A”").select_option("Lodger")
    for state, text in (("Lodger", "15"), ("B", "5"), ("other", "80")):
        console.dialog.get_by_label(f"Chance of “{state}”").fill(text)
    console.dialog.get_by_label("Lodger", exact=True).select_option("First proposition")
    weights = console.dialog.get_by_role("group", name="likelihood A 5")
    expect(weights.get_by_label("If it is really B")).to_have_value("2")
    weights.get_by_label("If it is really Lodger").fill("5")
    console.submit("Move the case")
    found = console.read(f"/cases/{case}")
    assert found["thresholds"] == [threshold | {"state": "Lodger"}]
    assert found["propositions"] == ["Lodger", "B"]
    assert found["findings"][0]["likelihood"] == {"Lodger": 5, "B": 2, "other": 1}
    assert found["priors"] == {"Who": {"Lodger": 0.15, "B": 0.05, "other": 0.8}}
    expect(colleague.page.locator(".banners")).to_contain_text("no longer supposed: Who")


def test_a_move_asks_before_a_threshold_passes_to_a_suspect_with_another_name(console):
    hypotheses = [{"id": "a", "label": "The lodger"}, {"id": "b", "label": "The son"}]
    exclusions = [{"id": "who", "hypotheses": ["a", "b"]}]
    model = console.new_model({"hypotheses": hypotheses, "exclusions": exclusions})
    case = console.new_case(model, thresholds=[{"node": "who", "state": "b", "probability": 0.9}])
    edit = {"base_revision": 1, "changes": {"hypotheses": {"b": {"label": "The postman"}}}}
    console.http.patch(f"/v1/models/{model}", json=edit).raise_for_status()
    console.sign_in(f"/cases/{case}")
    console.button("Move to revision 2").click()
    console.dialog.get_by_label("90% for “who: The son”").select_option("Nothing: remove it")
    console.submit("Move the case")
    assert console.read(f"/cases/{case}")["thresholds"] == []
