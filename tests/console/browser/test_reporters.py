import re

import pytest
from playwright.sync_api import expect

HASHES, INTERNET = "Copy and source hashes match", "Working internet connection"


@pytest.fixture
def case(console):
    return console.new_case()


def fill_in(console, test, result):
    console.page.get_by_label("Test", exact=True).select_option(label=test)
    console.page.get_by_label("Result", exact=True).select_option(label=result)


def results(console, case):
    found = console.read(f"/cases/{case}")["findings"]
    return {each["node"]: each.get("state", "inconclusive") for each in found}


def test_a_reporter_sends_corrects_and_retracts_and_sees_no_assessment(console, case):
    page, sent = console.page, console.card("What you have sent")
    console.post_finding(case, "E1", "no", note="Another examiner's")
    console.sign_in_as("reporter", f"/cases/{case}")
    expect(page.get_by_role("heading", level=1)).to_have_text("Not for your role")
    page.get_by_role("link", name="Go to your first page").click()
    page.get_by_label("Case id").fill(case)
    console.button("Find its tests").click()
    for test, result in ((HASHES, "yes"), (INTERNET, "Inconclusive")):
        fill_in(console, test, result)
        console.button("Send the result").click()
        expect(sent).to_contain_text(f"{test}: {result.lower()}")
    console.check_accessibility()
    assert results(console, case) == {"E1": "no", "E3": "yes", "E13": "inconclusive"}

    page.get_by_label("Case id").fill("another")
    expect(console.button("Send the result")).to_be_hidden()
    page.get_by_label("Case id").fill(case)

    console.button(f"Correct: {INTERNET}").click()
    console.submit("Correct to “no”")
    console.button(f"Retract: {HASHES}").click()
    console.submit("Retract")
    expect(sent.get_by_role("listitem")).to_have_text([re.compile(f"{INTERNET}: no")])
    assert results(console, case) == {"E1": "no", "E13": "no"}
    expect(page.locator("main")).not_to_contain_text(re.compile("%|Another examiner|Recorded"))
    assert page.request.get(f"/v1/cases/{case}/assessment").status == 403


def test_a_reporter_cannot_revive_what_an_analyst_has_retracted(console, colleague, case):
    console.sign_in_as("reporter", f"/send?case={case}")
    fill_in(console, HASHES, "yes")
    console.button("Send the result").click()
    console.button("Correct").click()
    colleague.sign_in_as("analyst", f"/cases/{case}")
    colleague.button("Retract").click()
    colleague.submit("Retract")
    expect(console.refused("Correct to “no”")).to_contain_text("Nothing was stored")
    console.submit("Cancel")
    expect(console.card("What you have sent")).to_contain_text("Retracted by someone else")
    assert results(console, case) == {}


def test_a_sign_in_that_ends_keeps_the_result_and_says_that_it_was_not_sent(console, case):
    page, key = console.page, console.sign_in_as("reporter", f"/send?case={case}")
    fill_in(console, HASHES, "no")
    page.get_by_label("Note").fill("Second copy")
    page.route("**/v1/me", lambda route: route.abort())  # So that it is the sending that finds out.
    console.http.delete(f"/v1/keys/{key['id']}").raise_for_status()
    page.evaluate("document.querySelector('form.stack .primary')?.click()")
    expect(page.locator("main")).to_contain_text("What you typed has not been sent")
    expect(page.locator("main")).not_to_contain_text(HASHES)
    page.unroute("**/v1/me")

    page.get_by_label("Key").fill(console.new_key("reporter", key["principal"])["key"])
    console.button("Sign in").click()
    expect(page.get_by_text("This has not been sent yet")).to_be_visible()
    console.button("Send the result").click()
    expect(console.card("What you have sent")).to_contain_text("Second copy")


def test_after_a_lost_answer_a_changed_result_is_not_stored_beside_the_first(console, case):
    page = console.page
    console.sign_in_as("reporter", f"/send?case={case}")
    console.lose_answers("**/events")
    fill_in(console, HASHES, "yes")
    console.button("Send the result").click()
    expect(page.get_by_role("alert")).to_contain_text("may or may not")
    page.unroute("**/events")
    fill_in(console, INTERNET, "no")
    console.button("Send the result").click()
    expect(page.get_by_role("alert")).to_contain_text("Your first try was stored")
    expect(console.card("What you have sent")).to_contain_text(f"{HASHES}: yes")
    assert results(console, case) == {"E3": "yes"}
    console.button("Send the result").click()
    expect(console.card("What you have sent")).to_contain_text(f"{INTERNET}: no")
