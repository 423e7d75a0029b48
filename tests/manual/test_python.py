import doctest
import re

import weighbridge
from tests.service import served
from tests.support import ROOT

PAGE = ROOT / "docs/python.md"


def test_the_python_pages_examples_run_as_shown(service, monkeypatch):
    monkeypatch.chdir(ROOT)
    with served(service.app) as url:
        names = {"url": url, "key": service.client().key["key"]}
        done = doctest.testfile(str(PAGE), module_relative=False, globs=names)
    assert (done.failed, done.attempted > 20) == (0, True)


def test_every_public_name_and_method_is_on_the_page():
    kinds = (weighbridge.Case, weighbridge.RemoteCase, weighbridge.Client, weighbridge.Model)
    methods = {name for kind in kinds for name in dir(kind) if not name.startswith("_")}
    internal = {"compiled", "of", "snapshot"}  # What the command and the service build on.
    assert {*weighbridge.__all__, *methods} - set(re.findall(r"\w+", PAGE.read_text())) <= internal
