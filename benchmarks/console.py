"""`python -m benchmarks.console` times the console in Chromium, on models with 2,000 tests."""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from playwright.sync_api import expect, sync_playwright
from tabulate import tabulate

from tests import generated
from tests.console.browser.driving import CHROMIUM, Console
from tests.stack.running import serving

TESTS = 2_000
_WATCH = """window.longest = 0; new PerformanceObserver(list => list.getEntries().forEach(
    task => window.longest = Math.max(window.longest, task.duration)
)).observe({type: "longtask"})"""


def _steps(console: Console, model: Any) -> Iterator[tuple[str, Callable[[], Any]]]:
    case = console.new_case(console.new_model(model))
    best = console.read(f"/cases/{case}/assessment")["ranking"][0]

    def event_to_screen() -> None:
        console.post_finding(case, best["test"], next(iter(best["outcomes"])))
        console.at_version(2)

    def search() -> None:
        console.page.get_by_label("Search open tests").fill(str(TESTS - 1))
        expect(console.page.locator(".ranking li")).to_have_count(1)

    yield "Open the case", partial(console.go, f"/cases/{case}")
    yield "An event, until it is on the screen", event_to_screen
    yield "Search the tests", search
    for tab in console.page.locator(".tabs a").all_inner_texts()[1:]:
        yield tab, partial(console.tab, tab)


def main() -> None:
    rows: dict[str, list[str]] = {}
    expect.set_options(timeout=120_000)
    with (
        tempfile.TemporaryDirectory() as scratch,
        serving(Path(scratch)) as stack,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        console = Console(browser.new_page(base_url=stack.address), stack)
        console.sign_in("/cases/demo")
        console.page.evaluate(_WATCH)
        for column, model in enumerate(
            (generated.layered(50, TESTS), generated.matrix(20, TESTS, 0.25))
        ):
            for name, step in _steps(console, model):
                start = time.perf_counter()
                step()
                rows.setdefault(name, ["", ""])[column] = f"{time.perf_counter() - start:.2f}"
        longest = console.page.evaluate("window.longest")
    table = [(name, *seconds) for name, seconds in rows.items()]
    print(tabulate(table, ("Seconds to", "Network", "Framework"), "github", disable_numparse=True))
    print(f"The browser's longest task took {longest or 'under 50'} ms.")


if __name__ == "__main__":
    main()
