import re

from playwright.sync_api import expect

from tests.console.browser.driving import unique
from tests.support import EXAMPLES

SKID, SPEEDING = "Skid marks beyond the curve", "The accident was caused by speeding"


def test_an_expert_extends_a_framework_and_a_case_moves_to_it(console):
    page, model = console.page, console.new_model()
    case = console.new_case(model)
    console.sign_in(f"/models/{model}")
    before = console.stored(model)
    console.button("Add a hypothesis").click()
    console.dialog.get_by_label("Alternative to").select_option(label=SPEEDING)
    console.dialog.get_by_role("group", name="Can both be true?").get_by_label("Yes").check()
    console.submit("Add", Label="Black ice")
    console.button("Add an indicator").click()
    console.submit("Add", Label="Frost that night", Category="Scene/Weather")
    page.get_by_label("Prior of Black ice").fill("1 in 10")
    console.cell("Frost that night", "Black ice", "true").fill("90%")
    wrong = console.cell("Frost that night", "Black ice", "false")
    wrong.fill("unlikly")
    console.store()
    expect(page.get_by_role("alert")).to_contain_text(
        "At “Frost that night”, under “Black ice”: “unlikly” is not on"
    )
    expect(wrong).to_be_focused()
    console.check_accessibility()
    console.tab("Check")
    console.tab("Matrix")
    wrong.fill("unlikely")
    page.get_by_label("Why").fill("The weather report")
    console.store()

    after = console.stored(model)
    assert {name: after[name] for name in before} == before
    links = after["Frost that night"]["links"]
    assert links == {after["Black ice"]["id"]: {"if_true": "90%", "if_false": "unlikely"}}
    console.tab("Revisions")
    expect(console.card("Revisions")).to_contain_text("The weather report")
    expect(console.card("Changes").locator("tbody th")).to_contain_text(["Black ice", "Frost"])

    console.go(f"/cases/{case}/indicators")
    console.button("Move to revision 2").click()
    console.submit("Move the case")
    frost = page.get_by_role("group", name="Frost that night")
    expect(frost).to_contain_text("31.5% true")
    console.button("true", frost).click()
    console.submit("Record")
    expect(page.locator(".posteriors li", has_text="Black ice")).to_contain_text("28.6%")


def test_the_matrix_edits_many_states_and_makes_a_new_indicator_a_test(console):
    links = {"A": {"IF_TRUE": [0.5, 0.3, 0.2], "if_false": {"red": 0.2, "BLUE": 0.2, "grey": 0.6}}}
    colour = {"id": "colour", "states": ["red", "blue", "grey"], "links": links}
    model = console.new_model(
        {"hypotheses": [{"id": "A"}], "indicators": [colour], "tests": ["colour"]}
    )
    console.sign_in(f"/models/{model}")
    expect(console.cell("colour", "A", "false, blue")).to_have_value("0.2")
    console.cell("colour", "A", "true, red").fill("40%")
    console.cell("colour", "A", "true, grey").fill("0.3")
    console.button("Add an indicator").click()
    console.submit("Add", Label="Shade")
    console.store()
    links["A"]["IF_TRUE"] = {"red": "40%", "blue": 0.3, "grey": 0.3}
    assert console.stored(model)["colour"]["links"] == links
    tests = console.read(f"/cases/{console.new_case(model)}")["tests"]
    assert [test["id"] for test in tests] == ["colour", console.stored(model)["Shade"]["id"]]


def test_an_analyst_weighs_sources_in_the_tree_and_reads_the_audit(console):
    page, case = console.page, console.new_case(console.new_model())
    console.sign_in(f"/cases/{case}/indicators")
    skid = page.get_by_role("group", name=SKID)
    page.locator("summary", has_text="People").click()
    console.button("Add source", skid).click()
    console.dialog.get_by_label("Source", exact=True).fill("A cyclist")
    console.dialog.get_by_label("What it said").select_option("true")
    console.button("Record the report").click()
    expect(console.dialog.get_by_role("alert")).to_contain_text("Fill in its reliability")
    console.submit("Record the report", when_it_is_true="9 in 10", when_it_is_false="30%")
    expect(skid).to_contain_text("A cyclist says trueChance of saying so: 90.0% if true, 30.0% if")
    console.button("Reliability", skid).click()
    console.submit("Save", when_it_is_true="60%", when_it_is_false="30%")
    console.button("Correct", skid).click()
    console.submit("Correct to “false”")
    expect(skid).to_contain_text("A cyclist says falseChance of saying so: 40.0% if true, 70.0% if")
    expect(page.locator("summary", has_text="Scene")).to_contain_text("1 of 2 with findings")
    expect(page.get_by_role("group", name="had drunk alcohol")).to_be_hidden()

    console.tab("Tunnel vision")
    audit = console.card("Tunnel-vision audit")
    expect(audit).to_contain_text(f"No result of “Yaw marks of a sliding car” tells “{SPEEDING}”")
    expect(audit).not_to_contain_text("passenger-pulled")


def test_each_result_is_shown_on_the_hypothesis_that_it_moves_most(console):
    def indicator(name, hypothesis, chance):
        return {"id": name, "links": {hypothesis: {"if_true": chance, "if_false": 1 - chance}}}

    indicators = [indicator("weak", "Arson", 0.6), indicator("strong", "Fault", 0.9)]
    model = console.new_model(
        {"hypotheses": [{"id": "Arson"}, {"id": "Fault"}], "indicators": indicators}
    )
    console.sign_in(f"/cases/{console.new_case(model)}")
    ranking = console.card("Tests, best first")
    effects = ranking.locator(".outcome strong")
    expect(console.card("What to do next")).to_contain_text("of whoever it moves most")
    expect(effects).to_contain_text(["90.0%", "10.0%", "60.0%", "40.0%"])
    expect(ranking.locator(".whom")).to_have_text(["Fault", "Fault", "Arson", "Arson"])
    ranking.get_by_label("effect on").select_option("Arson")
    expect(effects).to_contain_text(["stays at 50.0%", "stays at 50.0%", "60.0%", "40.0%"])

    console.button("What if").click()
    ranking.get_by_label("effect on").select_option("Fault")
    console.button("Suppose weak: true").click()
    expect(effects).to_have_text([re.compile("90.0%"), re.compile("10.0%")])


def test_an_upload_shows_its_errors_or_its_check_and_replaces_nothing(console):
    page, name = console.page, unique("upload")
    good = (
        (EXAMPLES / "dna-or-y.yaml")
        .read_text()
        .replace("0.000001, 0.95, 0.049999", "0, 0.95, 0.05")
    )
    good = good.replace("0.001, 0.109, 0.89", "0, 0.11, 0.89")

    def upload(text, name):
        file = {"name": "model.yml", "mimeType": "text/plain", "buffer": text.encode()}
        console.dialog.get_by_label("File", exact=True).set_input_files(file)
        console.dialog.get_by_label("Name").fill(name)
        console.button("Check and store").click()

    console.sign_in("/models")
    console.button("Upload a model").click()
    upload(good, "file-sharing")
    expect(console.dialog.get_by_role("alert")).to_contain_text("There is already a model")
    upload(good.replace("parents: [Male]", "parents: [Mael]"), name)
    expect(console.dialog.get_by_role("alert")).to_contain_text("Did you mean 'Male'?")
    upload(good, name)
    expect(console.card("Check")).to_contain_text(
        "“Mixed DNA profile: match” rules out “The suspect left the male DNA: no”."
    )

    console.go("/models")
    console.button("New framework").click()
    console.submit("Create", Name=f"{name}-2", First_hypothesis="Arson", Its_prior="remote")
    expect(page).to_have_url(re.compile(f"/models/{name}-2$"))
    assert console.stored(f"{name}-2")["Arson"]["prior"] == "remote"
