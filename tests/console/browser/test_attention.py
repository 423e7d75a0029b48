from playwright.sync_api import expect

from tests.support import child, network


def test_what_needs_attention_is_shown_and_settled(console):
    model = console.new_model(network(child("E", 0.9, 0.1), child("F", 0.8, 0.2)))
    page, case, send = console.page, console.new_case(model), console.stack.send
    send(case, "a", "finding.recorded", node="E", state="false")
    correction = {"specversion": "1.0", "source": "review", "id": "b", "type": "finding.recorded"}
    data = {"node": "E", "state": "true", "supersedes": {"event": "a", "sender": "demo"}}
    console.http.post(f"/v1/cases/{case}/events", json={**correction, "data": data})
    send(case, "c", "finding.retracted", event="a")
    console.sign_in(f"/cases/{case}")
    console.at_version(4)
    banner = page.get_by_role("alert").filter(has_text="Settle this")
    expect(banner).to_contain_text("has been retracted")
    expect(console.card("What to do next")).to_contain_text("Resolve this first")
    console.check_accessibility()

    console.button("Confirm that it still counts").click()
    console.submit("Confirm")
    console.at_version(5)
    expect(banner).to_have_count(0)

    console.post_finding(case, "E", "true")
    console.at_version(6)
    console.button("Retract: E").first.click()
    console.button("Retract", console.dialog).click()
    expect(console.dialog).to_contain_text("The same result still counts")
