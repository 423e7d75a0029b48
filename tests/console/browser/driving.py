"""The console in a browser, as a user meets it."""

import re
import secrets
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.stack.running import WAIT
from tests.support import EXAMPLES, ROOT, eventually

CHROMIUM = shutil.which("chromium-headless-shell") or shutil.which("chromium")
AXE = ROOT / "tests/console/vendor/axe/axe.min.js"
SETTINGS = {
    "WEIGHBRIDGE_API_PROCESSES": "1",
    "WEIGHBRIDGE_WORKER_PROCESSES": "1",
    "WEIGHBRIDGE_WEBHOOK_ALLOW": "127.0.0.1/32",
}
# What only a programmer should ever be shown.
JARGON = re.compile(r"`|data\.\w|supersedes|occurred_at|PATCH|[Hh]eader|undefined|NaN|\[object")
_VIOLATIONS = """async () => {
    const {violations} = await axe.run({iframes: false, resultTypes: ["violations"]});
    return violations.map(({id, nodes}) => [id, nodes[0].html, nodes[0].failureSummary]);
}"""


def unique(stem):
    return f"{stem}-{secrets.token_hex(3)}"


class Console:
    def __init__(self, page, stack):
        self.page, self.stack, self.http = page, stack, stack.http
        self.dialog = page.get_by_role("dialog")
        self.status = page.locator(".currency")

    def new_key(self, role, principal=None):
        holder = {"role": role, "principal": principal}
        return self.http.post("/v1/keys", json=holder).raise_for_status().json()

    def new_model(self, document="car-accident"):
        name = unique("model")
        is_example = isinstance(document, str)
        body = (
            {"content": (EXAMPLES / f"{document}.yaml").read_text()}
            if is_example
            else {"json": document}
        )
        path = f"/v1/models/{name}?format={'yaml' if is_example else 'json'}"
        self.http.put(path, headers=WAIT, **body).raise_for_status()
        return name

    def new_case(self, model="file-sharing", **fields):
        case = unique("case")
        self.http.post("/v1/cases", json={"id": case, "model": model, **fields}).raise_for_status()
        return case

    def post_finding(self, case, node, state, **data):
        return self.stack.send(
            case, unique("lab"), "finding.recorded", node=node, state=state, **data
        )

    def read(self, path):
        return self.http.get(f"/v1{path}", headers=WAIT).raise_for_status().json()

    def sign_in(self, path, key=None):
        self.page.goto(f"/#{path}{'&' if '?' in path else '?'}key={key or self.stack.key}")
        expect(self.page.locator(".who")).to_be_attached()

    def sign_in_as(self, role, path):
        key = self.new_key(role)
        self.sign_in(path, key["key"])
        return key

    def beat(self):
        """Bring on the page's next look at the service, without waiting for it."""
        self.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    def refused(self, name):
        """Press a button of the topmost dialog, and give what it then says."""
        dialog = self.dialog.last
        self.button(name, dialog).click()
        expect(dialog.get_by_role("alert")).to_be_visible()
        assert not JARGON.search(dialog.inner_text())
        return dialog.get_by_role("alert")

    def cell(self, indicator, hypothesis, state):
        return self.page.get_by_label(f"{indicator}, if {hypothesis} is {state}", exact=True)

    def stored(self, model):
        """Once the page says that all is stored, the model's entries by their labels."""
        expect(self.page.get_by_text("All stored")).to_be_visible()
        document = self.read(f"/models/{model}")["document"]
        sections = ("hypotheses", "exclusions", "indicators", "sources", "nodes")
        entries = (each for section in sections for each in document.get(section, ()))
        return {each.get("label", each["id"]): each for each in entries}

    def store(self):
        self.button("Store as a new revision").click()

    @contextmanager
    def holding(self, method):
        """Gives a function that waits until a request with this method is held on its way."""
        held = []

        def hold(route):
            held.append(route) if route.request.method == method else route.fallback()

        def wait():
            eventually(lambda: self.page.wait_for_timeout(10) or held)

        self.page.route("**/v1/**", hold)
        yield wait
        for route in held:
            route.continue_()
        self.page.unroute("**/v1/**", hold)

    def lose_answers(self, address):
        """The first request is acted on, and the others never arrive, until `page.unroute`."""
        sent = []

        def lose(route):
            if route.request.method == "GET":
                return route.fallback()
            sent.append(sent or route.fetch())
            return route.fulfill(
                status=504, headers={"Retry-After": "60"}, json={"detail": "Lost."}
            )

        self.page.route(address, lose)

    def go(self, path):
        """Wait until the page that was there has gone, and the new one is complete."""
        before = self.page.locator("main .card").last.element_handle()
        self.page.goto(f"/#{path}")
        before.wait_for_element_state("hidden")
        self.settle()

    def settle(self):
        expect(self.page.locator("main h1")).to_be_visible()
        expect(self.page.locator(".loading:visible, .stale")).to_have_count(0)

    def tab(self, name):
        link = self.page.locator(".tabs").get_by_role("link", name=name)
        link.click()
        expect(link).to_have_attribute("aria-current", "page")
        self.settle()

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name)

    def card(self, title):
        return self.page.locator(
            ".card", has=self.page.get_by_role("heading", name=title, exact=True)
        )

    def submit(self, name, **fields):
        """Fill in the dialog, by the first words of its labels, and see it close."""
        for label, text in fields.items():
            self.dialog.get_by_label(label.replace("_", " ")).first.fill(text)
        self.button(name, self.dialog).click()
        expect(self.dialog).to_have_count(0)

    def at_version(self, version):
        expect(self.status).to_contain_text(f"Live · version {version}")

    def stop_timers(self):
        """Then the page polls no more, and only its stream can tell it anything."""
        self.page.clock.pause_at(self.page.evaluate("Date.now()") / 1000 + 5)

    def check_accessibility(self):
        """Any violation fails, not only a serious one. Nothing may stick out sideways either."""
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(AXE.read_text())
        assert self.page.evaluate(_VIOLATIONS) == [], self.page.url
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
