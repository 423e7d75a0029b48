from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.console.browser.driving import CHROMIUM, SETTINGS, Console
from tests.provider import Provider
from tests.stack.running import serving
from tests.support import require

# With fewer processes, Chromium copies less between them.
SWITCHES = ["--disable-gpu", "--in-process-gpu", "--enable-features=NetworkServiceInProcess2"]
PATIENCE = 60_000
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="package")
def browser():
    path = require(CHROMIUM, "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=SWITCHES)


@pytest.fixture(scope="package")
def provider(tmp_path_factory):
    with Provider(tmp_path_factory.mktemp("provider")) as server:
        yield server


@pytest.fixture(scope="package")
def stack(browser, provider, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("console"), **SETTINGS, **provider.environment) as running:
        yield running


@contextmanager
def own_browser(browser, stack):
    """Every test also fails on a script error, or a breach of the content security policy."""
    options = {"base_url": stack.address, "ignore_https_errors": True, "has_touch": True}
    with browser.new_context(**options, reduced_motion="reduce") as context:
        context.set_default_timeout(PATIENCE)
        faults = []

        def note(message):
            if message.type == "error" and "Failed to load resource" not in message.text:
                faults.append(message.text)

        context.on("console", note)
        context.on("weberror", lambda error: faults.append(error.error.stack))
        yield Console(context.new_page(), stack)
    assert faults == []


@pytest.fixture
def console(browser, stack):
    with own_browser(browser, stack) as found:
        yield found


@pytest.fixture
def colleague(browser, stack):
    """A second person, in a browser with cookies of its own."""
    with own_browser(browser, stack) as found:
        yield found
