import random

from playwright.sync_api import expect

from tests.console.browser.driving import JARGON
from tests.support import child, network
from weighbridge.wording import exact_percent, percents, points

MARKUP = '<img src=x onerror="alert(1)">&amp;'
CASE_TABS = ("Tests", "Methods", "Plan", "Weights", "Network", "Assumptions")
CASE_TABS += ("Audit trail", "Report", "Access")


def visit(console, model, case):
    """Yield at each page that shows a framework or its case."""
    console.sign_in(f"/cases/{case}")
    console.settle()
    yield
    for tab in ("Indicators", "Tunnel vision", *CASE_TABS):
        console.tab(tab)
        yield
    for path in ("", "/network", "/check", "/revisions"):
        console.go(f"/models/{model}{path}")
        yield
    for path in (f"/cases?model={model}", f"/triage?capacity=2&model={model}"):
        console.go(path)
        yield


def test_every_page_passes_axe_on_a_tablet_and_keeps_users_text_as_text(console):
    link = {"if_true": 0.9, "if_false": 0.2}
    entries = [
        {"id": name, "label": MARKUP + name, "category": MARKUP, "links": {"__proto__": link}}
        for name in ("constructor", "it's", "a/b?c#d")
    ]
    hypotheses = [{"id": "__proto__", "label": MARKUP}, {"id": "1", "alternative_to": "__proto__"}]
    model = console.new_model({"hypotheses": hypotheses, "indicators": entries})
    edit = {"base_revision": 1, "changes": {"description": MARKUP}, "message": MARKUP}
    console.http.patch(f"/v1/models/{model}", json=edit).raise_for_status()
    case = console.new_case(model, reference=MARKUP)
    console.stack.assessed(console.post_finding(case, "a/b?c#d", "true", note=MARKUP))
    console.page.set_viewport_size({"width": 768, "height": 1024})

    main = console.page.locator("main")
    for _ in visit(console, model, case):
        expect(main).to_contain_text(MARKUP)
        expect(main.locator("img, [role=alert]")).to_have_count(0)
        assert not JARGON.search(main.inner_text())
        console.check_accessibility()
    for path in ("/models", "/keys", "/subscriptions", "/records"):
        console.go(path)
        console.check_accessibility()
    console.go(f"/cases/{case}/methods")
    labels = console.page.evaluate("Chart.getChart(document.querySelector('canvas')).data.labels")
    assert labels == [f"{MARKUP}constructor", f"{MARKUP}it's"]


def test_no_page_grows_with_a_model_of_2000_tests(console):
    def indicator(number):
        links = {"A": {"if_true": 0.5 + number / 5000, "if_false": 0.4}}
        return {"id": f"t{number}", "label": f"Trace {number}", "category": "All", "links": links}

    page, indicators = console.page, [indicator(number) for number in range(2000)]
    model = console.new_model({"hypotheses": [{"id": "A"}], "indicators": indicators})
    console.sign_in(f"/cases/{(case := console.new_case(model))}")
    ranking = console.card("Tests, best first")
    expect(ranking).to_contain_text("8 of 2,000 open tests")
    page.get_by_label("Search open tests").fill("trace 1234")
    console.button("Record Trace 1234: true", ranking).tap()
    console.submit("Record")
    console.at_version(2)

    def check_size():
        assert page.evaluate("document.querySelectorAll('*').length") < 1000, page.url

    check_size()
    console.tab("Indicators")
    page.locator("summary", has_text="1 of 2,000 with findings").click()
    expect(page.get_by_role("group", name="Trace 24")).to_be_visible()
    check_size()
    for path in (
        *(f"/cases/{case}/{tab}" for tab in ("tests", "methods", "network")),
        f"/models/{model}",
    ):
        console.go(path)
        expect(page.locator("main")).to_contain_text(" of ")
        check_size()


def test_no_probability_is_rounded_to_certainty(console):
    case = console.new_case(console.new_model(network(child("E", 0.5, 1e-30), child("F", 0.5, 0))))
    console.post_finding(case, "E", "true")
    console.sign_in(f"/cases/{case}")
    values = console.page.locator(".posteriors .value")
    expect(values).to_have_text([">99.9999%", "<0.0001%"])
    console.post_finding(case, "F", "true")
    expect(values).to_have_text(["100%", "0%"])


def test_probabilities_are_worded_as_the_report_and_the_command_word_them(console):
    edges = [1e-300, 9e-7, 1e-6, 0.00049, 0.000999, 0.001, 0.9994, 0.9996, 1 - 4e-7, 1 - 1e-16]
    halves = [top / 2**power for power in (4, 6, 13) for top in range(1, 16)]
    draw = random.Random(1).random
    chances = [
        *edges,
        *halves,
        *(draw() ** 12 for _ in range(500)),
        *(n / 2000 for n in range(2000)),
    ]
    console.page.goto("/")
    shown = console.page.evaluate(
        """async (chances) => {
            const { chance, exactPercent, points } = await import("/console/static/lib/format.js");
            const percent = (p) => chance({ a: p, b: 1 - p }, "a");
            return chances.map((p) => [percent(p), points(-p), exactPercent(p)]);
        }""",
        chances,
    )
    assert shown == [
        [percents({"a": p, "b": 1 - p})["a"], points(-p), exact_percent(p)] for p in chances
    ]


def test_on_a_phone_nothing_is_squeezed_or_hidden(console):
    page, case = console.page, console.new_case(title="A burglary at a house on the ring road")
    console.read(f"/cases/{case}/assessment")
    page.set_viewport_size({"width": 390, "height": 844})
    console.sign_in(f"/cases?q={case}")
    assert page.locator(".masthead").bounding_box()["height"] < 60
    assert page.locator("tbody .share").bounding_box()["height"] < 30
    console.check_accessibility()

    console.button("Menu").click()
    page.get_by_role("link", name="Keys").click()
    first = page.locator("tbody tr").first
    for part in (first.get_by_text("Active"), console.button("Revoke", first)):
        box = part.bounding_box()
        assert box["x"] + box["width"] < 390

    console.go(f"/cases/{case}/methods")
    labels, ticks, room = page.evaluate(
        """() => {
            const { data, scales: { y }, ctx } = Chart.getChart(document.querySelector("canvas"));
            const lines = y.ticks.map((tick) => tick.label);
            const widest = Math.max(...lines.flat().map((line) => ctx.measureText(line).width));
            return [data.labels, lines, y.width - widest];
        }"""
    )
    assert room >= 0
    assert all(label.startswith(lines[0]) for label, lines in zip(labels, ticks, strict=True))
