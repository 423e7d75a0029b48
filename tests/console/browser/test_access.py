import re

import httpx2
from playwright.sync_api import expect

from tests.receivers import Receiver
from tests.support import eventually


def test_the_printed_link_opens_the_demo_case_and_leaves_no_key_behind(console):
    page, stack, asked = console.page, console.stack, []
    page.on(
        "request", lambda request: asked.append(request.url + request.headers.get("referer", ""))
    )
    page.goto(re.search(r"http://\S+#\S+", stack.log)[0])
    expect(page.get_by_role("heading", level=1)).to_have_text("Who first shared the film?")
    expect(console.card("What to do next")).to_contain_text("Test: Working internet connection")
    kept = page.evaluate("JSON.stringify([location.href, localStorage, sessionStorage])")
    assert stack.key not in kept + "".join(asked)
    assert page.evaluate("document.cookie") == ""
    assert all(url.startswith(stack.address) for url in asked)

    page.goto(f"/#/cases?key={console.new_key('viewer')['key']}")
    console.submit("Cancel")
    expect(page.locator(".who")).to_contain_text("admin")
    console.button("Sign out").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Sign in")
    page.get_by_label("Key").fill("wb_wrong")
    console.button("Sign in").click()
    expect(page.get_by_role("alert")).to_contain_text("That key is not known")
    console.check_accessibility()


def test_the_identity_provider_signs_in_and_returns_to_the_page_wanted(console, provider):
    page, provider.next_claims = console.page, {"force": "demo", "name": "Duty Officer"}
    page.goto("/#/cases/demo/tests")
    page.get_by_role("link", name="Sign in with your organisation").click()
    page.get_by_role("link", name="Approve").click()
    expect(page.locator(".who")).to_have_text("Duty Officerviewer · demo")
    expect(console.card("Tests and results")).to_contain_text("Tracker login")
    expect(console.button(re.compile("Record|Settings"))).to_have_count(0)


def test_revoking_a_key_clears_the_screen_and_loses_no_typing(console):
    page, case, key = console.page, console.new_case(), console.new_key("analyst")
    page.clock.install()
    console.sign_in(f"/cases/{case}", key["key"])
    console.button("Record Working internet connection: yes").first.click()
    console.dialog.get_by_label("Note").fill("Half typed")
    console.stop_timers()
    console.http.delete(f"/v1/keys/{key['id']}").raise_for_status()
    expect(page.locator("main")).to_contain_text("Your sign-in has ended")
    page.clock.resume()

    holder = {"role": "analyst", "principal": key["principal"]}
    replacement = console.http.post("/v1/keys", json=holder).json()["key"]
    page.get_by_label("Key").fill(replacement)
    console.button("Sign in").click()
    expect(console.dialog).to_be_visible()
    # A later sign-in in another tab changes the CSRF token under this one.
    bearer = {"Authorization": f"Bearer {replacement}"}
    later = httpx2.post(f"{console.stack.address}/console/sign-in", headers=bearer, trust_env=False)
    cookie = {"name": "weighbridge", "value": later.cookies["weighbridge"], "url": page.url}
    page.context.add_cookies([cookie])
    console.submit("Record")
    assert console.read(f"/cases/{case}")["findings"][0]["note"] == "Half typed"


def test_an_admin_manages_keys_subscriptions_and_deliveries(console):
    page, case = console.page, console.new_case()
    console.read(f"/cases/{case}/assessment")
    console.sign_in("/keys")
    console.button("New key").click()
    console.dialog.get_by_label("Holder").fill(case)
    console.button("Create the key").click()
    bearer = {
        "Authorization": f"Bearer {page.get_by_role('textbox', name='The new key').input_value()}"
    }
    console.submit("Close")
    assert console.http.get("/v1/me", headers=bearer).json()["principal"] == case
    page.get_by_label("Search").fill(case)
    console.button("Revoke", page.get_by_role("row", name=case)).click()
    console.submit("Revoke")
    assert console.http.get("/v1/me", headers=bearer).status_code == 401

    with Receiver() as receiver:
        console.go("/subscriptions")
        console.button("New subscription").click()
        for label, text in {"Address": receiver.url, "Case id": case}.items():
            console.dialog.get_by_label(label).fill(text)
        console.button("Subscribe").click()
        expect(page.get_by_role("textbox", name="The signing secret")).to_have_value(
            re.compile("whsec_")
        )
        console.submit("Close")
        page.get_by_role("link", name=receiver.url).click()
        console.button("Replay a period").click()
        console.submit("Replay", From="2000-01-01T00:00")
        deliveries = f"{page.url.partition('#')[2]}/deliveries?status=delivered"
        eventually(lambda: console.read(deliveries)["items"])
        console.button("Replay", console.card("Deliveries")).click()
        expect(page.locator(".toast")).to_contain_text("It will be sent again")
        eventually(lambda: len(receiver.requests) == 2 and console.read(deliveries)["items"])
        console.check_accessibility()
        console.button("Attempts").click()
        expect(console.dialog.locator("tbody tr")).to_contain_text(["204", "204"])
        console.submit("Close")
        console.button("Disable").click()
        expect(console.button("Enable")).to_be_visible()
        console.button("Delete").click()
        console.submit("Delete")
        expect(page.get_by_text("There are no subscriptions")).to_be_visible()
