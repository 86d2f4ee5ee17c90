"""The files in deploy/, as their own tools read them."""

import json
import os
import re
import subprocess
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
SECRETS = {"TICKERFEED_TOKEN": "t", "GRAFANA_PASSWORD": "p"}


def compose_services(program):
    command = [program("docker-compose"), "-f", DEPLOY / "compose.yaml", "config", "--format", "json"]
    return json.loads(subprocess.check_output(command, env=os.environ | SECRETS))["services"]


def kubernetes_objects(program):
    command = [program("kustomize"), "build", DEPLOY / "kubernetes"]
    return list(yaml.safe_load_all(subprocess.check_output(command)))


def image_environment():
    last_stage = (DEPLOY / "Dockerfile").read_text().rpartition("\nFROM ")[2].replace("\\\n", "")
    return dict(
        pair.split("=", 1) for line in re.findall("^ENV (.*)", last_stage, re.M) for pair in line.split()
    )


def alert_rules():
    return yaml.safe_load((DEPLOY / "prometheus" / "rules.yml").read_text())["groups"][0]["rules"]


def queries():
    """The dashboard's, and the rules'."""
    panels = json.loads((DEPLOY / "grafana" / "dashboard.json").read_text())["panels"]
    dashboard = [target["expr"] for panel in panels for target in panel.get("targets", ())]
    return dashboard, [rule["expr"] for rule in alert_rules()]
