"""No container engine or service manager is needed to check these."""

import re
import shutil
import subprocess
import sys

import kubernetes_validate
import pytest

from tests.deploy import manifests
from tests.deploy.manifests import COMPOSE, DEPLOY, KUBERNETES, PODS
from tests.support import ROOT, WEIGHBRIDGE, require
from weighbridge import __version__


def test_all_three_run_the_same_commands():
    commands = set(manifests.compose_commands())
    assert commands == manifests.kubernetes_commands() == manifests.systemd_commands()
    assert len(commands) == 7


def test_the_compose_file_fits_its_specification_and_has_no_default_secret():
    check = ["-m", "check_jsonschema", "--builtin-schema", "vendor.compose-spec"]
    subprocess.run([sys.executable, *check, DEPLOY / "compose.yaml"], check=True)
    variables = re.findall(r"\$\{(\w+)(:?.)", (DEPLOY / "compose.yaml").read_text())
    assert {form for _, form in variables} == {":?"}
    assert {"POSTGRES_PASSWORD", "REDIS_PASSWORD", "TLS_PRIVATE_KEY"} <= dict(variables).keys()
    assert [name for name, each in COMPOSE["services"].items() if "ports" in each] == ["proxy"]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_kubernetes_objects_fit_their_schemas_and_run_unprivileged():
    for each in KUBERNETES:
        kubernetes_validate.validate(each, kubernetes_validate.latest_version(), strict=True)
    assert "Secret" not in {each["kind"] for each in KUBERNETES}
    for pod in PODS:
        assert pod["securityContext"]["runAsNonRoot"]
        assert {each["image"] for each in pod["containers"]} == {f"weighbridge:{__version__}"}


def test_systemd_accepts_the_units(tmp_path):
    analyse = require(shutil.which("systemd-analyze"), "systemd-analyze")
    shutil.copytree(DEPLOY / "systemd", tmp_path, dirs_exist_ok=True)
    for unit in tmp_path.glob("*.service"):
        unit.write_text(
            unit.read_text().replace("/opt/weighbridge/bin/weighbridge", str(WEIGHBRIDGE))
        )
    units = [*tmp_path.glob("*.service"), tmp_path / "weighbridge.target"]
    done = subprocess.run([analyse, "verify", *units], capture_output=True, text=True)
    assert (done.returncode, [x for x in done.stderr.splitlines() if "weighbridge" in x]) == (0, [])


def test_the_image_copies_what_the_package_needs_and_ends_as_the_pods_user():
    text = (DEPLOY / "Dockerfile").read_text()
    copied = {
        name for line in re.findall(r"^COPY (?!--)(.*) ", text, re.M) for name in line.split()
    }
    sent = re.findall(r"^!(.*)", (DEPLOY / "Dockerfile.dockerignore").read_text(), re.M)
    assert copied == set(sent) >= {"schemas", "services", "workers", "pyproject.toml", "README.md"}
    assert all((ROOT / name).exists() for name in copied)
    user = re.findall(r"^USER (\d+)", text, re.M)[-1]
    assert int(user) == PODS[0]["securityContext"]["runAsUser"] != 0


def test_every_process_has_a_home_that_is_its_own_and_outside_what_the_sandbox_hides():
    unit = (DEPLOY / "systemd/weighbridge-.service.d/common.conf").read_text()
    image = (DEPLOY / "Dockerfile").read_text()
    [home] = {f"/var/lib/{name}" for name in re.findall(r"^StateDirectory=(.*)", unit, re.M)}
    assert re.search(rf"install -d -o weighbridge .*{home}\b", image)
    assert [re.findall(r"\bHOME=(\S+)", text) for text in (unit, image)] == [[home], [home]]
    ours = [each for each in COMPOSE["services"].values() if each["image"] == "weighbridge"]
    [shared] = [each["data"] for each in KUBERNETES if each["kind"] == "ConfigMap"]
    assert {each["HOME"] for each in (shared, *(one["environment"] for one in ours))} == {home}


def test_a_process_will_not_start_on_a_database_that_it_would_throw_away():
    done = subprocess.run([WEIGHBRIDGE, "api"], capture_output=True, text=True)
    assert (done.returncode, "need WEIGHBRIDGE_DATABASE_URL" in done.stderr) == (2, True)
