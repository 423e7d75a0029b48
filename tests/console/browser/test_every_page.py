from playwright.sync_api import expect

from services.reasoning.wording import percents
from tests.support import child, network

MARKUP = '<img src=x onerror="alert(1)">&amp;'
CASE_TABS = ("Tests", "Methods", "Plan", "Weights", "Network", "Audit trail", "Report")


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
        assert not any(word in main.inner_text() for word in ("undefined", "NaN", "[object"))
        console.check_accessibility()
    for path in ("/models", "/keys", "/subscriptions"):
        console.go(path)
        console.check_accessibility()
    console.go(f"/cases/{case}/methods")
    labels = console.page.evaluate("Chart.getChart(document.querySelector('canvas')).data.labels")
    assert labels == [f"{MARKUP}construc…", f"{MARKUP}it's"]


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

    edges = [1e-6, 0.00049, 0.001, 0.0012, 0.3, 0.9994, 0.9996, 0.99996, 1 - 4e-7, 1 - 1e-16]
    shown = console.page.evaluate(
        """async (edges) => {
            const { chance } = await import("/console/static/lib/format.js");
            return edges.map((p) => chance({ a: p, b: 1 - p }, "a"));
        }""",
        edges,
    )
    assert shown == [percents({"a": p, "b": 1 - p})["a"] for p in edges]
