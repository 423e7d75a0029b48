"""Keys, subscriptions and records, and what a page shows once its user's rights have changed."""

import re

from playwright.sync_api import expect

from tests.console.browser.driving import Console, unique
from tests.receivers import Receiver
from tests.support import eventually


def works(console, key):
    return console.http.get("/v1/me", headers={"Authorization": f"Bearer {key}"}).is_success


def test_every_page_ends_when_its_key_is_revoked(console):
    page, case = console.page, console.new_case(title="Not for long")
    key = console.sign_in_as("admin", f"/cases?q={case}")
    paths = ("/triage?capacity=0", "/models", "/models/file-sharing", "/keys", "/subscriptions")
    tabs = [console, *(Console(page.context.new_page(), console.stack) for _ in paths)]
    for tab, path in zip(tabs[1:], paths, strict=True):
        tab.page.goto(f"/#{path}")
        expect(tab.page.locator("main h1")).to_be_visible()
    console.http.delete(f"/v1/keys/{key['id']}").raise_for_status()
    for tab in tabs:
        expect(tab.page.locator("main h1")).to_have_text("Sign in")
        expect(tab.page.locator("table, .who")).to_have_count(0)


def test_a_tab_follows_another_that_signs_out_and_then_in_as_someone_else(console):
    console.sign_in("/keys")
    other = Console(console.page.context.new_page(), console.stack)
    other.page.goto("/#/models")
    other.button("Sign out").click()
    expect(console.page.locator("main h1")).to_have_text("Sign in")
    key = console.new_key("viewer")
    other.page.get_by_label("Key").fill(key["key"])
    other.button("Sign in").click()
    expect(console.page.locator(".who")).to_contain_text(key["principal"])
    expect(console.page.locator("main h1")).to_have_text("Not for your role")


def test_a_case_that_is_restricted_leaves_a_colleagues_lists(console, colleague):
    model, friend = console.new_model(), console.new_key("viewer")["principal"]
    case = console.new_case(model, title="Sensitive")
    colleague.sign_in_as("analyst", f"/cases?model={model}")
    triage = Console(colleague.page.context.new_page(), console.stack)
    triage.page.goto(f"/#/triage?capacity=2&model={model}")
    for each in (colleague, triage):
        expect(each.page.get_by_role("link", name="Sensitive")).to_be_visible()

    console.sign_in(f"/cases/{case}/access")
    console.button("Restrict").click()
    console.dialog.get_by_label("Find a person").fill(friend)
    console.button(f"Add {friend}").click()
    console.check_accessibility()
    console.submit("Restrict it to these")
    assert console.read(f"/cases/{case}")["restricted_to"] == ["demo", friend]
    for each in (colleague, triage):
        each.beat()
        expect(each.page.locator("main")).not_to_contain_text(re.compile(f"Sensitive|{case}"))


def test_a_provider_user_is_named_wherever_they_appear(console, provider):
    page, case = console.page, console.new_case()
    token = provider.token(["Detectives"], force="demo", sub=unique("u"), name="Duty Inspector")
    event = {"id": "a", "type": "finding.recorded", "data": {"node": "E3", "state": "yes"}}
    bearer = {"Authorization": f"Bearer {token}"}
    console.http.post(f"/v1/cases/{case}/events", json=event, headers=bearer).raise_for_status()
    console.http.get(f"/v1/cases/{case}", headers=bearer).raise_for_status()
    console.sign_in(f"/cases/{case}")
    for tab in ("Overview", "Audit trail", "Access"):
        console.tab(tab)
        expect(page.locator(".tab")).to_contain_text("Duty Inspector")
        expect(page.locator(".tab")).not_to_contain_text("oidc:")
    console.tab("Report")
    expect(page.frame_locator("iframe").locator("main")).to_contain_text("Duty Inspector")


def test_a_hold_keeps_a_case_until_it_is_released_and_the_erasure_is_on_record(console):
    case = console.new_case()

    def erase():
        console.button("Erase the case").click()
        console.dialog.get_by_label("Reason").fill("Court order 17")
        console.dialog.get_by_label("Type the case's id").fill(case)

    console.sign_in(f"/cases/{case}/access")
    console.button("Place a hold").click()
    console.submit("Place the hold", Reason="Appeal")
    erase()
    expect(console.refused("Erase it for good")).to_contain_text("under a legal hold")
    console.submit("Cancel")
    console.button("Release Appeal").click()
    console.submit("Release")
    erase()
    console.post_finding(case, "E3", "yes")
    expect(console.refused("Erase it for good")).to_contain_text("the case changed")
    console.submit("Cancel")
    console.at_version(2)
    erase()
    console.submit("Erase it for good")
    expect(console.card("Erased cases")).to_contain_text(f"{case} ")
    console.page.get_by_label("Case id").fill(case)
    expect(console.card("Who has read what")).to_contain_text("Its settings and findings")
    assert console.http.get(f"/v1/cases/{case}").status_code == 410


def test_a_key_is_found_replaced_and_copied(console):
    page, old = console.page, console.new_key("analyst")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    console.sign_in("/keys")
    page.get_by_label("Search").fill(old["principal"].upper())
    expect(page.locator("tbody tr")).to_have_count(1)
    console.button("Replace").click()
    console.button("Create the key").click()
    console.button("Copy").click()
    expect(console.dialog).to_contain_text("Copied.")
    new = page.evaluate("navigator.clipboard.readText()")
    assert (works(console, old["key"]), works(console, new)) == (True, True)
    console.submit("Revoke the earlier key")
    assert (works(console, old["key"]), works(console, new)) == (False, True)


def test_the_last_admin_key_is_revoked_only_after_a_warning(console):
    key = console.stack.admin_key_of(unique("force"))
    console.sign_in("/keys", key)
    console.button("Revoke").click()
    expect(console.refused("Revoke")).to_contain_text("the agency's last admin key")
    assert works(console, key)
    console.dialog.get_by_label("even so").check()
    console.button("Revoke", console.dialog).click()
    expect(console.page.locator("main h1")).to_have_text("Sign in")


def test_back_returns_to_the_same_page_of_a_list(console):
    page, model = console.page, console.new_model()
    [oldest, *_] = [console.new_case(model) for _ in range(26)]
    console.sign_in(f"/cases?model={model}")
    console.button("Next cases").click()
    page.get_by_role("link", name=oldest).click()
    console.at_version(1)
    page.go_back()
    expect(page.locator("tbody th")).to_have_text([oldest])


def test_a_paused_subscription_says_so_and_only_an_admin_undoes_an_admins_disable(
    console, colleague
):
    with Receiver() as receiver:
        receiver.respond = lambda request: request.answer(429, {"Retry-After": "3600"})
        owner = {"Authorization": f"Bearer {(key := console.new_key('viewer')['key'])}"}
        hook = {"url": receiver.url, "case": console.new_case()}
        console.read(f"/cases/{hook['case']}/assessment")
        made = console.http.post("/v1/subscriptions", json=hook, headers=owner).json()
        path = f"/subscriptions/{made['id']}"
        console.sign_in(path, key)
        console.button("Send a test").click()
        eventually(lambda: console.read(path)["paused_until"])
    for name in ("Send a test", "Replay"):
        console.page.get_by_role("button", name=name, exact=True).first.click()
        expect(console.dialog).to_contain_text("Queued, but not sent yet")
        console.submit("Close")

    colleague.sign_in(path)
    expect(colleague.page.get_by_text("Paused")).to_be_visible()
    colleague.button("Disable").click()
    expect(colleague.button("Enable")).to_be_visible()
    console.beat()
    expect(console.page.locator("main")).to_contain_text("Only an admin may enable it")
    expect(console.button("Enable")).to_have_count(0)
    colleague.button("Delete").click()
    colleague.submit("Delete")
