import json
import re

from playwright.sync_api import expect

from tests.console.browser.driving import unique
from weighbridge.wording import percent

INTERNET, HASHES = "Working internet connection", "Copy and source hashes match"


def test_a_case_goes_from_creation_to_report(console):
    page, case = console.page, unique("case")
    console.sign_in("/cases")
    console.button("New case").click()
    console.dialog.get_by_label("Model").select_option("file-sharing")
    console.submit("Open the case", Case_id=case, Title="The seized laptop", Reference="77/27")
    console.at_version(1)
    advice, findings = console.card("What to do next"), console.card("Findings")
    expect(advice).to_contain_text(f"“{INTERNET}” is expected to remove")

    console.button(f"Record {INTERNET}: yes", advice).click()
    console.submit("Record", Exhibit="LT/1", Note="Router log")
    console.at_version(2)
    console.button("Correct", findings).click()
    console.button("Correct to “uncertain”").hover()
    for half in (page.mouse.down, page.mouse.up):  # As if "Correct" had been double-clicked.
        half(click_count=2)
    console.submit("Correct to “no”")
    console.at_version(3)
    console.tab("Tests")
    console.button(f"Record: {HASHES}").click()
    console.dialog.get_by_label("Note").press("Enter")  # With a choice, this must choose nothing.
    console.submit("Record “no”")
    console.at_version(4)
    console.button(f"Retract: {HASHES}").click()
    console.submit("Retract", Reason="Wrong disk")
    console.at_version(5)
    [finding] = console.read(f"/cases/{case}")["findings"]
    assert (finding["node"], finding["state"], finding["exhibit"]) == ("E13", "no", "LT/1")

    console.tab("Overview")
    posterior = console.read(f"/cases/{case}/assessment")["posteriors"]["H"]
    expect(page.locator(".posteriors .value")).to_have_text([*map(percent, posterior.values())])
    console.card("History").get_by_text("As a table").click()
    expect(console.card("History").get_by_role("row").last).to_have_text("1" + "33.3%" * 3)

    console.tab("Methods")
    for place, method in enumerate(("information-gain", "tornado", "missing-item")):
        ranked = console.http.post(f"/v1/cases/{case}/what-if", json={"method": method}).json()
        first = console.card("The three methods").locator("tbody td").nth(place)
        expect(first).to_contain_text(f"{ranked['ranking'][0]['score']:.3g}")
    console.tab("Plan")
    tree = console.http.post(f"/v1/cases/{case}/plan", json={"budget": 3}).json()["tree"]
    nodes = console.read("/models/file-sharing/revisions/1/outline")["nodes"]
    labels = {node["id"]: node["label"] for node in nodes}
    steps = [labels[step["test"]] for step in (tree, *tree["outcomes"].values())]
    expect(page.locator(".tree summary strong")).to_have_text(steps)
    console.tab("Weights")
    expect(page.get_by_role("row", name=INTERNET)).to_contain_text("towards no")
    console.tab("Network")
    expect(page.locator(".node")).to_have_count(24)
    expect(page.locator(".node.found")).to_contain_text("no 100%")
    console.tab("Audit trail")
    expect(page.locator("tbody strong")).to_have_text(
        ["Retracted", "Recorded", "Corrected", "Recorded", "Opened the case"]
    )

    console.tab("Report")
    report = page.frame_locator("iframe").locator("main")
    expect(report).to_contain_text("Router log")
    page.get_by_label("Exhibit").check()
    page.get_by_label("Note").check()
    expect(report).to_contain_text("(withheld)")
    for name in ("report", "bundle"):
        with page.expect_download() as download:
            console.button(f"Download the {name}").click()
        text = download.value.path().read_text()
        assert ("Wrong disk" in text, "Router log" in text, "LT/1" in text) == (True, False, False)
    assert json.loads(text)["format"] == "weighbridge-bundle"


def test_a_finding_posted_through_the_api_appears_without_a_reload(console):
    case = console.new_case()
    console.page.clock.install()
    console.sign_in(f"/cases/{case}")
    console.at_version(1)
    console.stop_timers()
    console.post_finding(case, "E3", "yes")
    expect(console.card("Findings")).to_contain_text(f"{HASHES}: yes")
    console.at_version(2)

    console.post_finding(case, "E3", "no")
    conflict = console.page.get_by_role("alert")
    expect(conflict).to_contain_text("These findings conflict")
    expect(console.page.locator(".tab")).not_to_contain_text("%")
    console.page.clock.resume()
    console.check_accessibility()
    console.button("Retract", conflict).first.click()
    console.submit("Retract")
    expect(conflict).to_have_count(0)
    assert [each["state"] for each in console.read(f"/cases/{case}")["findings"]] == ["yes"]


def marks(console):
    cards = console.page.locator(".figures:visible")
    return set(cards.evaluate_all("all => all.map(c => getComputedStyle(c, ':before').content)"))


def test_figures_never_look_current_unless_they_are(console):
    page, case = console.page, console.new_case()
    page.clock.install()
    console.sign_in(f"/cases/{case}")
    console.at_version(1)
    assert marks(console) == {"none"}
    with console.stack.assessments_held_up():
        console.post_finding(case, "E3", "yes")
        page.clock.fast_forward(3000)
        expect(console.status).to_contain_text("Recomputing")
        assert marks(console) == {'"Out of date"'}
    console.at_version(2)

    page.route("**/version", lambda route: route.abort())
    page.clock.fast_forward(3000)
    expect(page.get_by_role("alert")).to_contain_text("This page is not live")
    assert marks(console) == {'"Out of date"'}
    console.check_accessibility()
    page.unroute("**/version")
    page.clock.fast_forward(3000)
    console.at_version(2)

    page.route("**/version", lambda route: route.fulfill(status=410, json={"detail": "Erased."}))
    page.clock.fast_forward(3000)
    expect(page.get_by_role("heading", level=1)).to_have_text("This case has been erased")
    expect(page.locator("main")).not_to_contain_text(HASHES)


def test_what_if_mode_stores_nothing(console):
    case = console.new_case()
    console.post_finding(case, "E3", "yes")
    console.sign_in(f"/cases/{case}")
    console.at_version(2)
    yes = console.page.locator(".posteriors .value").first
    recorded = yes.inner_text()
    console.button("What if").click()
    expect(console.button("Settings")).to_be_disabled()
    console.button(f"Leave out: {HASHES}").click()
    expect(yes).to_have_text("33.3%")
    console.button(f"Suppose {INTERNET}: no").first.click()
    what_if = {"findings": {"E3": None, "E13": "no"}}
    supposed = console.http.post(f"/v1/cases/{case}/what-if", json=what_if).json()
    expect(yes).to_have_text(percent(supposed["posteriors"]["H"]["yes"]))
    assert marks(console) == {'"What-if"'}
    console.check_accessibility()
    console.tab("Network")
    expect(console.page.locator(".node.found")).to_have_text(re.compile(f"Supposed{INTERNET}"))

    console.button("Leave what-if").click()
    console.tab("Overview")
    expect(yes).to_have_text(recorded)
    assert console.read(f"/cases/{case}")["version"] == 2


def test_a_result_whose_answer_is_lost_is_sent_again_and_stored_once(console):
    case, sent = console.new_case(), []

    def interfere(route):
        sent.append(route.request.post_data_json["id"])
        if len(sent) == 1:
            route.fetch()
            route.abort()
        elif len(sent) == 2:
            route.fulfill(status=429, headers={"Retry-After": "40"}, json={"detail": "Too many."})
        elif len(sent) == 3:
            route.fulfill(status=503, json={"detail": "Down."})
        else:
            route.continue_()

    console.sign_in(f"/cases/{case}")
    console.page.route("**/events", interfere)
    console.button(f"Record {INTERNET}: yes").first.click()
    console.button("Record", console.dialog).click()
    expect(console.dialog.get_by_role("alert")).to_contain_text("Wait 40 seconds")
    console.check_accessibility()
    console.submit("Record")
    assert (len(sent), len(set(sent)), console.read(f"/cases/{case}")["version"]) == (4, 1, 2)


def test_a_slow_job_shows_its_progress_is_asked_again_if_lost_and_is_cancelled_if_left(console):
    page, polls = console.page, []
    pending = {"status": 202, "headers": {"Location": "/v1/jobs/slow"}}
    pending["json"] = {"status": "pending", "progress": 0.4}

    def poll(route):
        polls.append(route.request.method)
        route.fulfill(**({"status": 404, "json": {}} if len(polls) == 1 else pending))

    page.route("**/v1/jobs/slow", poll)
    page.route("**/v1/cases/*/plan", lambda route: route.fulfill(**pending))
    with page.expect_request(lambda request: "jobs/slow" in request.url and polls):
        console.sign_in("/cases/demo/plan")
    expect(page.get_by_role("progressbar")).to_have_js_property("value", 0.4)
    with page.expect_request(lambda request: request.method == "DELETE"):
        console.tab("Tests")


def test_a_test_is_ordered_and_answered_by_keyboard_alone(console):
    page, case = console.page, console.new_case()

    def press(name):
        for _ in range(40):
            if console.button(name).and_(page.locator(":focus")).count():
                return page.keyboard.press("Enter")
            page.keyboard.press("Tab")
        raise AssertionError(f"Tab never reaches {name}.")

    console.sign_in(f"/cases/{case}")
    console.at_version(1)
    press("Mark as ordered")
    press("Save")
    console.at_version(2)
    expect(console.button("Mark as ordered")).to_be_focused()  # It has been drawn afresh.
    press(f"Record: {INTERNET}")
    press("Record “uncertain”")
    expect(console.card("Findings")).to_contain_text(f"{INTERNET}: uncertain")


def test_settings_and_a_likelihood_change_only_what_was_typed(console):
    case = console.new_case(budget=9)
    console.sign_in(f"/cases/{case}/tests")
    console.button("Settings").click()
    console.stack.send(case, "other", "case.updated", title="A colleague's title")
    console.submit("Save", Budget="", Priority="3")
    console.button(f"Likelihood: {HASHES}").click()
    console.submit("Record", really_yes="4", really_no="1", really_uncertain="0")
    found = console.read(f"/cases/{case}")
    assert (found["title"], found["budget"], found["priority"]) == ("A colleague's title", None, 3)
    assert found["findings"][0]["likelihood"] == {"yes": 4, "no": 1, "uncertain": 0}


def test_the_list_and_the_triage_queue_say_where_each_case_stands(console):
    page, model = console.page, console.new_model("dna-or-y")
    console.new_case(model, title="Sound")
    clashing = console.new_case(model, title="Clashing")
    console.post_finding(clashing, "Y", "match")
    console.stack.assessed(console.post_finding(clashing, "Y", "excluded"))
    console.sign_in("/cases")
    page.get_by_label("Model", exact=True).select_option(model)
    rows = page.locator("tbody tr")
    expect(rows).to_contain_text(
        ["Findings conflict", "The suspect left the male DNA: no70.0%Y-hap"]
    )
    page.get_by_label("Assessment").select_option("conflict")
    expect(rows).to_have_count(1)
    page.reload()
    expect(rows).to_contain_text(["Clashing"])
    page.get_by_label("Search").fill("100%")
    expect(page.get_by_text("No cases match")).to_be_visible()

    console.go(f"/triage?capacity=290&model={model}")
    expect(console.card("The queue").locator("tbody tr")).to_contain_text(["Y-haplotype"])
    expect(console.card("Left out")).to_contain_text("Clashing")
