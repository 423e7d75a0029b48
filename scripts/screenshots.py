"""Takes the pictures in docs/images again, by following the investigator's tutorial.

    .venv/bin/python scripts/screenshots.py

It starts a demo service of its own. It needs chromium-headless-shell or chromium on PATH.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import Locator, Page, expect, sync_playwright

IMAGES = Path(__file__).parents[1] / "docs" / "images"
WIDTH = 1200
INTERNET, TIMES = "Working internet connection", "Copy and source share a modification time"


@contextmanager
def demo() -> Iterator[str]:
    """Gives the link that signs in and opens the demo case."""
    command = [Path(sys.executable).with_name("weighbridge"), "serve", "--demo", "--port", "0"]
    with tempfile.TemporaryDirectory() as data:
        # No setting from outside may point it at a real database.
        environment = {"PATH": os.environ["PATH"], "HOME": str(Path.home())}
        with subprocess.Popen(
            [*command, "--data-dir", data], stdout=subprocess.PIPE, text=True, env=environment
        ) as server:
            try:
                links = (re.search(r"http\S+\?key=\S+", line) for line in server.stdout or ())
                yield next(link[0] for link in links if link)
            finally:
                server.terminate()


def save(name: str, picture: bytes) -> None:
    """With a palette, the file is a third of the size."""
    image = Image.open(BytesIO(picture)).convert("RGB")
    image.quantize(256, Image.Quantize.MAXCOVERAGE).save(IMAGES / f"{name}.png", optimize=True)


def take(page: Page, name: str, last: Locator) -> None:
    """The page from its top to the foot of `last`."""
    expect(page.locator(".loading:visible, .stale")).to_have_count(0)
    page.mouse.move(0, 0)
    page.evaluate("document.activeElement.blur(); scrollTo(0, 0)")
    box = last.bounding_box()
    assert box is not None
    height = box["y"] + box["height"] + 12
    save(name, page.screenshot(clip={"x": 0, "y": 0, "width": WIDTH, "height": height}))


def follow_the_tutorial(page: Page) -> None:
    def card(title: str) -> Locator:
        return page.locator(".card", has=page.get_by_role("heading", name=title, exact=True))

    def press(name: str, within: Locator | None = None) -> None:
        (within or page).get_by_role("button", name=name).first.click()

    def at_version(version: int) -> None:
        expect(page.locator(".currency")).to_contain_text(f"Live · version {version}")

    advice, dialog = card("What to do next"), page.get_by_role("dialog")
    at_version(1)
    take(page, "new-case", advice)

    press(f"Record {INTERNET}: yes", advice)
    dialog.get_by_label("Exhibit").fill("LT/1")
    dialog.get_by_label("Note").fill("Router log")
    save("record", dialog.screenshot())
    press("Record", dialog)
    at_version(2)
    take(page, "console", card("Findings"))

    press("What if…")
    press(f"{TIMES}: no", advice)
    expect(card("Findings")).to_contain_text(TIMES)
    take(page, "what-if", card("Findings"))
    press("Leave what-if")

    press(f"Record {TIMES}: yes", advice)
    press("Record", dialog)
    at_version(3)
    page.locator(".tabs").get_by_role("link", name="Weights").click()
    expect(page.get_by_role("row", name=INTERNET)).to_be_visible()
    take(page, "weights", card("The findings together"))


def main() -> None:
    chromium = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    if chromium is None:
        sys.exit("Neither chromium-headless-shell nor chromium is on PATH.")
    expect.set_options(timeout=60_000)
    with demo() as link, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": WIDTH, "height": 1000}, reduced_motion="reduce")
        page.goto(link)
        follow_the_tutorial(page)


if __name__ == "__main__":
    main()
