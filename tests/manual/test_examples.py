"""The manual's examples run as they are shown, and its links lead somewhere.

Each page runs from top to bottom, in an empty directory, with a demo service of its own.

    ```sh               every command must succeed
    ```console          the same for each `$` line, which must also print what follows it
    ```yaml file=NAME   is saved under that name, whatever its language

In output, `...` stands for anything. JSON may also leave out fields, and round to six places.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
from typing import NamedTuple

import pytest

from tests.service import served
from tests.support import EXAMPLES, ROOT, require

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
TESTED_ELSEWHERE = ("CHANGELOG.md", "development.md", "python.md")
LANGUAGES = ("sh", "console", "csv", "json", "sql", "yaml")
# A block with any of these is skipped whole. tests/deploy and tests/stack cover what they can.
NEEDS_MORE = re.compile(r"\b(docker|kubectl|systemctl|case_system\.py)\b")
# These commands alone are skipped: they install the project, run the tests, or never end.
NOT_RUN = re.compile(r"(\w+=\S+ )*(make|weighbridge serve)\b")
FENCE = re.compile(r"^```(\w*)(?: file=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    language: str
    file: str
    text: str

    def commands(self):
        """Each command, with the output that is shown for it or None."""
        text = self.text.replace("\\\n", " ")
        if self.language == "sh":
            found = [(line, None) for line in text.splitlines() if line]
        elif self.language == "console":
            parts = re.split(r"^\$ (.*)\n", text, flags=re.MULTILINE)
            assert not parts[0], f"Output with no command: {parts[0]}"
            found = list(zip(parts[1::2], parts[2::2], strict=True))
        else:
            found = []
        if NEEDS_MORE.search(text):
            return []
        return [(command, shown) for command, shown in found if not NOT_RUN.match(command)]


def blocks(page):
    return [Block(*found) for found in FENCE.findall(page.read_text())]


def prose(page):
    return FENCE.sub("", page.read_text())


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


OURS = [page for page in PAGES if page.name not in TESTED_ELSEWHERE]


def as_shown(actual, shown):
    """The actual JSON, shortened as the page has shortened it."""
    if shown == "...":
        return shown
    if isinstance(actual, dict) and isinstance(shown, dict):
        return {key: as_shown(actual[key], shown[key]) for key in shown if key in actual}
    if isinstance(actual, list) and isinstance(shown, list) and len(actual) == len(shown):
        return list(map(as_shown, actual, shown))
    return round(actual, 6) if isinstance(actual, float) else actual


def json_values(text):
    values = []
    while text := text.lstrip():
        value, end = json.JSONDecoder().raw_decode(text)
        values.append(value)
        text = text[end:]
    return values


def compare(actual, shown):
    if shown.startswith("{"):
        assert as_shown(json_values(actual), json_values(shown)) == json_values(shown)
        return
    actual = "\n".join(line.rstrip() for line in actual.strip().splitlines())
    pattern = ".*".join(map(re.escape, re.split(r"\n?\.\.\.\n?", shown.strip())))
    if not re.fullmatch(pattern, actual, re.DOTALL):
        assert actual == shown.strip()


class Shell:
    """Runs `weighbridge` in this process, which is far quicker, and anything else in bash."""

    def __init__(self, run, monkeypatch, address, key):
        self._run, self._monkeypatch, self._address, self._key = run, monkeypatch, address, key
        self._functions = []

    def __call__(self, command):
        command = re.sub(r"http://127\.0\.0\.1:\d+", self._address, command)
        program, *words = shlex.split(command, comments=True)
        if program == "export":
            for name, value in (word.split("=", 1) for word in words):
                self._monkeypatch.setenv(name, self._key if value == "..." else value)
            return ""
        if program.endswith("()"):
            self._functions.append(command)
            return ""
        if program in ("weighbridge", ".venv/bin/weighbridge"):
            status, out, err = self._run(*map(os.path.expandvars, words))
        else:
            require(shutil.which("curl"), "curl")
            script = "\n".join([*self._functions, command])
            done = subprocess.run(["bash", "-ec", script], capture_output=True, text=True)
            status, out, err = done.returncode, done.stdout, done.stderr
        assert status == 0, f"{command}\n{out}{err}"
        return out


@pytest.fixture
def shell(run, service, monkeypatch, tmp_path):
    """As if in a clone, after `make run`."""
    admin = service.client(agency="demo", principal="demo")
    admin.put_model("file-sharing", "file-sharing")
    admin.open("demo", model="file-sharing")
    shutil.copytree(EXAMPLES, tmp_path / "clone/services/examples")
    monkeypatch.chdir(tmp_path / "clone")
    with served(service.app) as address:
        # So that no default can reach a real service, or a real data directory.
        monkeypatch.setenv("WEIGHBRIDGE_URL", address)
        monkeypatch.setenv("WEIGHBRIDGE_DATA_DIR", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield Shell(run, monkeypatch, address, admin.key["key"])


@each([page for page in OURS if any(block.commands() for block in blocks(page))])
def test_examples_run_as_shown(page, shell, tmp_path):
    for block in blocks(page):
        if block.file:
            (tmp_path / "clone" / block.file).write_text(block.text)
        for command, shown in block.commands():
            out = shell(command)
            if shown is not None:
                compare(out, shown)


@each(OURS)
def test_no_block_escapes_checking(page):
    assert "```" not in prose(page)
    for block in blocks(page):
        assert block.language in LANGUAGES, block.text
        assert not block.file or f"`{block.file}`" in prose(page), "The reader needs its name."
        if block.language == "json":
            json_values(block.text)


def test_options_named_in_the_text_exist(run):
    commands = re.findall(r"^  (\w+)  ", run("--help").out, re.MULTILINE)
    helps = {command: run(command, "--help").out for command in commands}
    helps["keys"] += run("keys", "create", "--help").out
    for page in OURS:
        for code in re.findall(r"`([^`]+)`", prose(page)):
            first = code.removeprefix("weighbridge ").split()[0]
            if first in helps or first.startswith("--"):
                known = re.findall(r"--[\w-]+", helps.get(first) or "".join(helps.values()))
                assert set(re.findall(r"--[\w-]+", code)) <= set(known), f"{page}: {code}"


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each(PAGES)
def test_links_resolve(page):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!\w+:)([^)]+)\)", prose(page))
    assert [link for link in links if not resolves(link)] == []


@pytest.mark.parametrize(
    ("actual", "shown"),
    [
        ("E1 0.03\nE2 0.02", "E1 0.03"),
        ("E1 0.03\nE2 0.02", "...\nE2 0.01"),
        ("E1 0.03", ""),
        ('{"p": 0.5}', '{"p": 0.6}'),
        ('{"p": 0.5}', '{"q": "..."}'),
    ],
)
def test_output_that_differs_is_noticed(actual, shown):
    with pytest.raises(AssertionError):
        compare(actual, shown)
