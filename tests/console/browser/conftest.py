import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.console.browser.driving import Console
from tests.provider import Provider
from tests.stack.running import serving
from tests.support import require

PATIENCE = 60_000
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="package")
def browser():
    path = require(shutil.which("chromium"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="package")
def provider(tmp_path_factory):
    with Provider(tmp_path_factory.mktemp("provider")) as server:
        yield server


@pytest.fixture(scope="package")
def stack(browser, provider, tmp_path_factory):
    small = {"WEIGHBRIDGE_API_PROCESSES": "1", "WEIGHBRIDGE_WORKER_PROCESSES": "1"}
    loopback = {"WEIGHBRIDGE_WEBHOOK_ALLOW": "127.0.0.1/32"}
    directory = tmp_path_factory.mktemp("console")
    with serving(directory, **small, **loopback, **provider.environment) as running:
        yield running


@pytest.fixture
def console(browser, stack):
    """Every test also fails on a script error, or a breach of the content security policy."""
    options = {"base_url": stack.address, "ignore_https_errors": True, "has_touch": True}
    with browser.new_context(**options) as context:
        context.set_default_timeout(PATIENCE)
        page, faults = context.new_page(), []

        def note(message):
            if message.type == "error" and "Failed to load resource" not in message.text:
                faults.append(message.text)

        page.on("console", note)
        page.on("pageerror", lambda error: faults.append(error.stack))
        yield Console(page, stack)
    assert faults == []
