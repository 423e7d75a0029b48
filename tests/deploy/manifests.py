"""The files in `deploy/`, and the commands that each would run."""

import re

import yaml

from tests.support import ROOT

DEPLOY = ROOT / "deploy"
COMPOSE = yaml.safe_load((DEPLOY / "compose.yaml").read_text())
KUBERNETES = yaml.safe_load((DEPLOY / "kubernetes/weighbridge.yaml").read_text())["items"]
PODS = [each["spec"]["template"]["spec"] for each in KUBERNETES if each["kind"] == "Deployment"]


def compose_commands():
    """Once for each replica, in the file's order."""
    return [
        tuple(service["command"])
        for service in COMPOSE["services"].values()
        if service["image"] == "weighbridge"
        for _ in range(service.get("deploy", {}).get("replicas", 1))
    ]


def kubernetes_commands():
    return {
        tuple(each["args"]) for pod in PODS for each in pod["initContainers"] + pod["containers"]
    }


def systemd_commands():
    wanted = re.findall(r"weighbridge-\S+", (DEPLOY / "systemd/weighbridge.target").read_text())
    commands = set()
    for unit in wanted:
        template = re.sub(r"@.*\.", "@.", unit)
        text = (DEPLOY / "systemd" / template).read_text()
        instance = unit.partition("@")[2].removesuffix(".service")
        commands.add(
            tuple(re.search(r"ExecStart=\S+ (.*)", text)[1].replace("%i", instance).split())
        )
        wanted += [each for each in re.findall(r"Wants=(\S+)", text) if each not in wanted]
    return commands
