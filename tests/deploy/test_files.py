import subprocess
import tomllib
from pathlib import Path

from tests.deploy.files import (
    DEPLOY,
    ROOT,
    alert_rules,
    compose_services,
    image_environment,
    kubernetes_objects,
)


def test_the_alert_rules_pass_their_tests(program):
    folder = DEPLOY / "prometheus"
    subprocess.run([program("promtool"), "check", "config", folder / "prometheus.yml"], check=True)
    subprocess.run([program("promtool"), "test", "rules", folder / "rules_test.yml"], check=True)


def test_every_alert_has_a_test_and_a_runbook_entry():
    tests, runbook = (DEPLOY / "prometheus" / "rules_test.yml").read_text(), ROOT / "docs/guides/runbook.md"
    for rule in alert_rules():
        assert f'alertname="{rule["alert"]}"' in tests
        assert f"## {rule['alert']}\n" in runbook.read_text()
        assert rule["annotations"]["runbook"] == f"docs/guides/runbook.md#{rule['alert'].lower()}"


def test_the_image_holds_every_package():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    for package in project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]:
        assert f"COPY {package} {package}\n" in (DEPLOY / "Dockerfile").read_text()
        assert f"!{package}\n" in (DEPLOY / "Dockerfile.dockerignore").read_text()


def test_compose_publishes_on_loopback_and_mounts_what_exists(program):
    services = compose_services(program).values()
    assert {port["host_ip"] for service in services for port in service.get("ports", ())} == {"127.0.0.1"}
    mounts = [
        mount for service in services for mount in service.get("volumes", ()) if mount["type"] == "bind"
    ]
    assert mounts and all(Path(mount["source"]).exists() for mount in mounts)


def test_kubernetes_probes_the_ports_that_the_image_listens_on(program):
    addresses = {"worker": "TICKERFEED_HTTP", "batch": "TICKERFEED_BATCH_HTTP"}
    deployments = [each for each in kubernetes_objects(program) if each["kind"] == "Deployment"]
    assert len(deployments) == 2
    for pod in (deployment["spec"]["template"]["spec"] for deployment in deployments):
        (container,) = pod["containers"]
        port = container["ports"][0]["containerPort"]
        assert image_environment()[addresses[container["args"][0]]].endswith(f":{port}")
        assert {mount["name"] for mount in container["volumeMounts"]} == {
            each["name"] for each in pod["volumes"]
        }


def test_kubernetes_keeps_home_on_s3_and_needs_no_shared_volume(program):
    objects = kubernetes_objects(program)
    assert "PersistentVolumeClaim" not in {each["kind"] for each in objects}
    for pod in (each["spec"]["template"]["spec"] for each in objects if each["kind"] == "Deployment"):
        assert all("configMap" in volume or "emptyDir" in volume for volume in pod["volumes"])
        environment = {each["name"]: each["value"] for each in pod["containers"][0]["env"]}
        assert environment["TICKERFEED_HOME"].startswith("s3://")
    assert "--extra s3" in (DEPLOY / "Dockerfile").read_text()
