from playwright.sync_api import expect

from tests.support import node


def test_several_states_are_one_proposition_and_each_has_its_ratio(console):
    seen = node("Seen", [[0.997, 0.003], [1e-10, 1], [1e-10, 1]], ["Who"])
    who = node("Who", [[0.2, 0.3, 0.5]], states=["Ann", "Bo", "Cy"])
    model = console.new_model({"hypothesis": "Who", "nodes": [who, seen]})
    case = console.new_case(model, propositions=[["Bo", "Cy"], "Ann"])
    console.post_finding(case, "Seen", "true")
    console.sign_in(f"/cases/{case}")
    console.tab("Weights")
    together = console.card("The findings together")
    expect(together.locator("dd")).to_have_text(["Who", "Bo or Cy", "Ann"])
    expect(together).to_contain_text("The prior has a part")
    rows = console.card("Each state against all the others").locator("tbody tr")
    expect(rows.nth(0)).to_contain_text("1 \u00d7 10^10extremely strong support for this state")
    expect(rows.nth(1)).to_contain_text(
        "1/(2.8 \u00d7 10^9)extremely strong support for the others"
    )
    weight = console.card("Each finding's weight").locator("tbody tr")
    expect(weight).to_contain_text("1 \u00d7 10^10 times towards Ann-80.00 points")
    console.check_accessibility()
