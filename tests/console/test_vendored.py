import hashlib

import pytest

from tests.support import ROOT


@pytest.mark.parametrize(
    "library",
    [
        "services/console/static/vendor/chart",
        "services/console/static/vendor/dagre",
        "tests/console/vendor/axe",
    ],
)
def test_a_vendored_library_is_as_its_package_had_it(library):
    heading, *lines = (ROOT / library / "SHA256SUMS").read_text().splitlines()
    files = [path for path in (ROOT / library).iterdir() if path.name != "SHA256SUMS"]
    found = {f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}" for path in files}
    assert found == set(lines)
    assert all(word in (ROOT / "scripts/vendor").read_text() for word in heading.split())
