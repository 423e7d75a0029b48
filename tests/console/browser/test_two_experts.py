"""The matrix, a network's tables and uploads, with a colleague at work on the same model."""

import re

import pytest
from playwright.sync_api import expect

from tests.console.browser.driving import unique
from tests.support import child, network

SKID, SPEEDING = "Skid marks beyond the curve", "The accident was caused by speeding"
PULLED = "The passenger pulled the handbrake of the moving car"


@pytest.fixture
def model(console, colleague):
    """Both have its matrix open."""
    model = console.new_model()
    for each in (console, colleague):
        each.sign_in_as("modeller", f"/models/{model}")
    return model


def choose(console, place, side):
    console.dialog.get_by_role("group", name=place).get_by_label(side).check()


def remove(console, label):
    console.button(label).first.click()
    console.submit("Remove")


def upload(console, name, content):
    file = {"name": name, "mimeType": "text/plain", "buffer": content}
    console.dialog.get_by_label("File", exact=True).set_input_files(file)


def test_two_saves_at_the_same_moment_are_both_kept(console, colleague, model):
    console.cell(SKID, SPEEDING, "true").fill("0.21")
    colleague.cell(SKID, SPEEDING, "false").fill("0.62")
    with console.holding("PATCH") as mine, colleague.holding("PATCH") as theirs:
        console.store()
        colleague.store()
        mine()
        theirs()
    colleague.stored(model)
    assert console.stored(model)[SKID]["links"]["speeding"] == {
        "if_true": 0.21,
        "if_false": 0.62,
    }
    assert console.read(f"/models/{model}")["revision"] == 3


def test_each_clash_has_its_own_choice_and_the_same_number_is_no_clash(console, colleague, model):
    for each, texts in ((colleague, ("70%", "0.1", "0.3")), (console, ("0.7", "0.15", "0.35"))):
        each.cell(SKID, SPEEDING, "true").fill(texts[0])
        each.cell(SKID, SPEEDING, "false").fill(texts[1])
        each.cell(SKID, PULLED, "false").fill(texts[2])
    colleague.store()
    colleague.stored(model)
    console.store()
    expect(console.dialog.get_by_role("group")).to_have_count(2)
    choose(console, SPEEDING, "Yours")
    choose(console, PULLED, "Theirs")
    console.check_accessibility()

    colleague.cell(SKID, SPEEDING, "false").fill("0.12")
    colleague.store()
    colleague.stored(model)
    expect(console.refused("Store with these choices")).to_contain_text("More has changed")
    expect(console.dialog.get_by_role("group")).to_contain_text(["Theirs0.12Yours0.15"])
    choose(console, SPEEDING, "Yours")
    console.submit("Store with these choices")
    assert console.stored(model)[SKID]["links"] == {
        "speeding": {"if_true": "70%", "if_false": 0.15},
        "passenger-pulled": {"if_true": 0.7, "if_false": 0.3},
    }


@pytest.mark.parametrize("removed", [SKID, SPEEDING])
def test_what_a_colleague_removed_is_kept_whole(console, colleague, model, removed):
    expected = console.stored(model)
    expected[SKID]["links"]["speeding"]["if_true"] = 0.2
    console.cell(SKID, SPEEDING, "true").fill("0.2")
    remove(colleague, removed)
    colleague.store()
    assert removed not in colleague.stored(model)
    console.store()
    expect(console.dialog.get_by_role("group")).to_have_count(1)
    expect(console.dialog).to_contain_text(re.compile(f"TheirsRemovedYoursLabel: {removed}.* 0.2,"))
    choose(console, removed, "Yours")
    console.submit("Store with these choices")
    assert console.stored(model) == expected


def test_different_indicators_never_share_an_id(console, colleague, model):
    start = "Fibres that match the victim's red cardigan were found on "
    labels = {console: (f"{start}the seat", "Следы шин"), colleague: (f"{start}the coat", "Стекло")}
    for each, own in labels.items():
        for label in own:
            each.button("Add an indicator").click()
            each.submit("Add", Label=label)
    for each in labels:
        each.store()
        entries = each.stored(model)
    assert len({entries[label]["id"] for own in labels.values() for label in own}) == 4

    remove(colleague, SKID)
    colleague.store()
    colleague.stored(model)
    colleague.button("Add an indicator").click()
    colleague.dialog.get_by_label("Id (optional)").fill("skid-marks")
    colleague.submit("Add", Label="Oil on the road")
    colleague.store()
    expect(colleague.page.get_by_role("alert")).to_contain_text(f"stood for “{SKID}” in revision 3")


def test_a_cell_typed_during_a_save_is_kept(console, colleague, model):
    console.cell(SKID, SPEEDING, "false").fill("0.6")
    with console.holding("PATCH") as sent:
        console.store()
        sent()
        colleague.cell(SKID, SPEEDING, "true").fill("0.2")
        colleague.store()
        colleague.stored(model)
        console.cell(SKID, SPEEDING, "false").fill("0.55")  # As it was before the save.
    console.submit("Close")
    expect(console.page.locator("input.changed")).to_have_value("0.55")
    expect(console.cell(SKID, SPEEDING, "true")).to_have_value("0.2")
    console.store()
    assert console.stored(model)[SKID]["links"]["speeding"] == {"if_true": 0.2, "if_false": 0.55}


def test_a_cell_typed_during_a_save_never_replaces_a_colleagues_unseen(console, colleague, model):
    console.cell(SKID, SPEEDING, "false").fill("0.6")
    with console.holding("PATCH") as sent:
        console.store()
        sent()
        for each, text in ((colleague, "0.2"), (console, "0.25")):
            each.cell(SKID, SPEEDING, "true").fill(text)
            each.cell(SKID, PULLED, "true").fill(text)
        colleague.store()
        colleague.stored(model)
    expect(console.dialog.get_by_role("group")).to_contain_text(["Theirs0.2Yours0.25"] * 2)
    choose(console, SPEEDING, "Yours")
    choose(console, PULLED, "Theirs")
    console.button("Go on with these choices").click()
    console.button("Close").click()
    console.store()
    links = console.stored(model)[SKID]["links"]
    assert links["speeding"] == {"if_true": 0.25, "if_false": 0.6}
    assert links["passenger-pulled"]["if_true"] == 0.2


def test_changes_stay_in_view_when_another_kind_of_model_takes_their_place(console):
    model = console.new_model()
    console.sign_in(f"/models/{model}")
    console.cell(SKID, SPEEDING, "true").fill("0.2")
    console.http.put(f"/v1/models/{model}", json=network()).raise_for_status()
    console.beat()
    expect(console.page.locator("main")).to_contain_text("has since replaced it with a network")
    expect(console.cell(SKID, SPEEDING, "true")).to_have_value("0.2")
    console.button("Discard").click()
    console.submit("Discard")
    expect(console.page.locator(".node")).to_have_count(1)


def test_an_upload_keeps_what_a_colleague_stored_since_the_download(console, colleague, model):
    console.button("Download").click()
    console.dialog.get_by_label("Format").select_option("csv")
    with console.page.expect_download() as download:
        console.submit("Download")
    edited = download.value.path().read_bytes().replace(b"0.55", b"0.66")
    colleague.cell(SKID, PULLED, "true").fill("0.77")
    colleague.store()
    colleague.stored(model)
    console.beat()
    expect(console.cell(SKID, PULLED, "true")).to_have_value("0.77")

    console.button("Upload a revision").click()
    upload(console, "matrix.csv", edited)
    console.submit("Check and store")
    console.tab("Matrix")
    links = console.stored(model)[SKID]["links"]
    assert (links["speeding"]["if_false"], links["passenger-pulled"]["if_true"]) == (0.66, 0.77)


def test_an_upload_asks_before_it_replaces_and_keeps_the_choice_of_illustrative(console):
    name, text = unique("model"), b'{"hypotheses": [{"id": "A"}]}'
    console.sign_in("/models")
    console.button("Upload a model").click()
    upload(console, f"{name}.json", text)
    console.dialog.get_by_label("Its probabilities").select_option("Fit for real cases")
    console.submit("Check and store")

    console.button("Upload a revision").click()
    upload(console, "other.json", text.replace(b"A", b"B"))
    expect(console.refused("Check and store")).to_contain_text("does not say which revision")
    expect(console.dialog.get_by_label("It was made from")).to_be_visible()
    upload(console, "net.yaml", b"nodes: [{id: A, states: [a, b], table: [[0.5, 0.5]]}]")
    expect(console.refused("Check and store")).to_contain_text("and the file is a network")
    console.dialog.get_by_label("Replace the framework").check()
    console.submit("Check and store")
    found = console.read(f"/models/{name}")
    assert (found["revision"], found["kind"], found["illustrative"]) == (2, "network", False)
    console.page.goto("/#/models")
    console.button("Upload a model").click()
    expect(console.dialog.get_by_label("Its probabilities")).to_have_value("false")


def test_two_experts_edit_a_networks_rows_and_the_change_names_its_row(console, colleague):
    parent = {"id": "P", "label": "Lock", "states": [f"s{n}" for n in range(60)], "parents": []}
    parent["table"] = [[1 / 60] * 60]
    mark = child("E", 0.9, 0.1) | {"label": "Mark", "parents": ["H", "P"]}
    model = console.new_model(network(parent, mark | {"table": [[0.123456, 0.876544]] * 120}))
    for each in (console, colleague):
        each.sign_in_as("modeller", f"/models/{model}/tables")
        each.page.get_by_label("Table of").select_option("Mark")

    def cell(each, state, lock):
        return each.page.get_by_label(f"Chance of {state}, if H: true and Lock: {lock}", exact=True)

    console.button("Next rows").click()
    for each, lock in ((colleague, "s1"), (console, "s39")):
        cell(each, "true", lock).fill("30%")
    colleague.store()
    expect(colleague.page.get_by_role("alert")).to_contain_text("“Lock: s1” sums to 1.176544")
    expect(cell(colleague, "true", "s1")).to_be_focused()
    colleague.check_accessibility()
    for each, lock in ((colleague, "s1"), (console, "s39")):
        cell(each, "false", lock).fill("0.7")
        each.store()
        table = each.stored(model)["Mark"]["table"]
    assert [at for at, row in enumerate(table) if row == [0.3, 0.7]] == [1, 39]
    console.tab("Revisions")
    expect(console.card("Changes").locator("tbody tr > *")).to_have_text(
        ["MarkIf “H” and “Lock: s39”", "true: 0.123456false: 0.876544", "true: 0.3false: 0.7"]
    )


def test_exclusions_sources_costs_and_states_are_edited_in_the_matrix(console):
    page, model = console.page, console.new_model({"hypotheses": [{"id": "a", "label": "Arson"}]})
    console.sign_in(f"/models/{model}")
    console.button("Add a hypothesis").click()
    console.dialog.get_by_label("Alternative to").select_option("Arson")
    console.dialog.get_by_role("group", name="Can both be true?").get_by_label("No:").check()
    console.submit("Add", Label="Fault")
    console.button("Arson, or a rival").click()
    console.dialog.get_by_label("One of them must be true").check()
    console.submit("Apply", Label="Cause")
    console.button("Add an indicator").click()
    console.submit("Add", Label="Smoke", States="black, grey, white", Cost="250")
    for rival, row in (("Arson", ("0.8", "0.1", "0.1")), ("Fault", ("0.2", "0.4", "0.4"))):
        for state, text in zip(("black", "grey", "white"), row, strict=True):
            console.cell("Smoke", "Cause", f"{rival}, {state}").fill(text)
    console.button("Add a source").click()
    console.submit("Add", Label="Neighbour", when_it_is_true="80%", when_it_is_false="1 in 10")
    console.button("Rate on one indicator").click()
    for place, field in enumerate(console.dialog.get_by_role("textbox").all()):
        field.fill("0.1" if place % 4 else "0.8")
    console.submit("Apply")
    console.check_accessibility()
    console.store()
    entries = console.stored(model)
    smoke = entries["Smoke"]["id"]
    assert entries["Neighbour"]["indicators"][smoke]["says"]["grey"] == [0.1, 0.8, 0.1]

    case = console.new_case(model)
    console.go(f"/cases/{case}")
    expect(console.card("What to do next")).to_contain_text("Cost 250")
    console.button("Record Smoke: black").first.click()
    console.submit("Record")
    expect(page.locator(".posteriors li")).to_contain_text(["Arson Leading80.0%", "Fault 20.0%"])


def test_a_new_model_appears_without_a_reload(console, colleague):
    name = unique("fresh")
    console.page.clock.install()
    console.sign_in(f"/models?q={name}")
    expect(console.page.get_by_text("No models match")).to_be_visible()
    colleague.sign_in_as("modeller", "/models")
    colleague.button("New framework").click()
    colleague.submit("Create", Name=name, First_hypothesis="Arson")
    console.page.clock.fast_forward(5000)
    expect(console.page.get_by_role("link", name=name)).to_be_visible()


def test_a_number_that_is_put_back_after_a_lost_answer_is_stored(console):
    model = console.new_model()
    console.sign_in(f"/models/{model}")
    console.cell(SKID, SPEEDING, "false").fill("0.6")
    console.lose_answers(f"**/models/{model}")
    console.store()
    expect(console.page.get_by_role("alert")).to_contain_text("It may have been stored")
    console.page.unroute(f"**/models/{model}")
    console.cell(SKID, SPEEDING, "false").fill("0.55")
    console.store()
    expect(console.page.locator(".toast")).to_contain_text("Stored as revision 3")
    assert console.stored(model)[SKID]["links"]["speeding"]["if_false"] == 0.55
