"""The console on the production database, and while its workers fail."""

import re

import pytest
from playwright.sync_api import expect

from tests.console.browser import test_two_experts
from tests.console.browser.driving import SETTINGS
from tests.stack.running import serving
from tests.support import ROOT

model = test_two_experts.model
test_two_saves_at_the_same_moment_are_both_kept = (
    test_two_experts.test_two_saves_at_the_same_moment_are_both_kept
)
test_each_clash_has_its_own_choice_and_the_same_number_is_no_clash = (
    test_two_experts.test_each_clash_has_its_own_choice_and_the_same_number_is_no_clash
)


@pytest.fixture(scope="module")
def stack(postgres, tmp_path_factory):
    """Two API processes, so that two saves can be under way at once."""
    with postgres.new_database() as url:
        settings = SETTINGS | {"WEIGHBRIDGE_DATABASE_URL": url, "WEIGHBRIDGE_API_PROCESSES": "2"}
        poison = str(ROOT / "tests/drill/poison")
        with serving(tmp_path_factory.mktemp("console"), **settings, PYTHONPATH=poison) as running:
            yield running


def test_a_failed_assessment_shows_no_figures_and_loses_no_finding(console):
    page, case = console.page, console.new_case()
    console.post_finding(case, "E3", "yes")
    console.sign_in(f"/cases/{case}")
    console.at_version(2)
    console.button("Settings").click()
    console.submit("Save", Title="Too large")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("assessment failed.*MemoryError"))
    expect(console.status).to_contain_text("Assessment failed")
    expect(page.locator(".tab")).not_to_contain_text("%", use_inner_text=True)
    expect(console.card("Findings")).to_contain_text("hashes match: yes")

    console.button("Settings").click()
    console.submit("Save", Title="Smaller")
    console.at_version(4)
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_result_recorded_as_the_worker_is_killed_is_assessed_all_the_same(console):
    case = console.new_case()
    console.sign_in(f"/cases/{case}")
    console.at_version(1)
    with console.stack.assessments_held_up() as worker:
        console.button("Record Working internet connection: yes").first.click()
        console.submit("Record")
        expect(console.status).to_contain_text("Recomputing")
        expect(console.page.locator(".case.stale")).to_be_visible()
        worker.kill()
    console.at_version(2)
    expect(console.page.locator(".posteriors .value").first).to_have_text("60.2%")
