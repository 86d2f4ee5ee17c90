"""The deployments' own commands and settings, run on the local stack, under a real Prometheus.

Only addresses and mounted paths are changed: to loopback, and to the test's folders.
"""

import json
import re
from urllib.parse import quote

import pytest
import yaml

from models.storage.reading import files_under
from tests.cluster.events import article_ids, click, story, trade
from tests.deploy.files import DEPLOY, compose_services, image_environment, kubernetes_objects, queries
from tests.harness import Service, wait_until
from tickerfeed.stack.server import free_port


def start(site, command, environment, mounts):
    """As the image would, with `mounts` from a container's folder to ours."""
    settings = {}
    for name, value in (image_environment() | environment).items():
        for inside, outside in mounts.items():
            value = re.sub(f"^{inside}", str(outside), value)
        settings[name] = value
    addresses = ("TICKERFEED_KAFKA", "TICKERFEED_REDIS", "TICKERFEED_HTTP", "TICKERFEED_BATCH_HTTP")
    # Compiled kernels are kept where they are: compiling them again would take half a minute.
    for name in (*addresses, "PATH", "NUMBA_CACHE_DIR"):
        settings.pop(name, None)
    return site.start(*command, **settings)


def start_compose(site, service, command=None):
    mounts = {mount["target"]: mount["source"] for mount in service["volumes"]} | {"/data": site.home}
    return start(site, command or service["command"], service["environment"], mounts)


@pytest.fixture(scope="module")
def compose(module_site, program):
    site, services = module_site, compose_services(program)
    worker, batch = start_compose(site, services["worker"]), start_compose(site, services["batch"])
    first_model = start_compose(site, services["batch"], ["train"])
    assert first_model.wait() == 0, first_model.log
    return worker.ready(), batch.ready()


def test_prometheus_answers_every_query_of_the_dashboard_and_the_rules(module_site, compose, program):
    site, (worker, batch) = module_site, compose
    config = yaml.safe_load((DEPLOY / "prometheus" / "prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "500ms", "evaluation_interval": "500ms"}
    config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
    for job in config["scrape_configs"]:
        (name,) = job.pop("dns_sd_configs")[0]["names"]
        job["static_configs"] = [{"targets": [{"worker": worker, "batch": batch}[name].http]}]
    (site.folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{free_port()}"
    command = [program("prometheus"), "--config.file=prometheus.yml", f"--web.listen-address={address}"]
    site.services.append(prometheus := Service(command, site.folder, site.env, address))
    prometheus.ready("/-/ready")

    def ask(query):
        status, body = prometheus.get(f"/api/v1/query?query={quote(query.replace('$__rate_interval', '1m'))}")
        assert status == 200, f"{query}: {body}"
        return json.loads(body)["data"]["result"]

    prometheus.wait_until(lambda: ask("sum(up) == 2"), "both scrapes")
    site.send("news", [story("n1", "Apple raises its dividend"), story("n2", "A quiet day"), b"junk"])
    site.send("trades", [trade("ann", "AAPL")])
    site.send("clicks", [click("ann", "n2")])
    dashboard, rules = queries()
    for query in dashboard:
        prometheus.wait_until(lambda query=query: ask(query), f"an answer to {query}")
    # A rule that holds gives nothing, as does one with a misspelt metric: so each metric is asked for too.
    for query in rules:
        ask(query)
        assert all(ask(metric) for metric in re.findall(r"tickerfeed_\w+", query)), query
    wait_until(lambda: ask("sum(rate(tickerfeed_event_to_feed_seconds_count[1m])) > 0"), "a latency")
    firing = wait_until(lambda: ask('ALERTS{alertstate="firing"}'), "the dead letter's alert")
    assert [alert["metric"]["alertname"] for alert in firing] == ["TickerfeedDeadLetters"]


def test_the_kubernetes_pods_take_over_and_pass_their_probes(
    module_site, compose, program, s3_server, s3_home
):
    site, objects = module_site, kubernetes_objects(program)
    assert [service.stop() for service in compose] == [0, 0]
    (settings,) = [each["data"]["tickerfeed.toml"] for each in objects if each["kind"] == "ConfigMap"]
    site.configure(settings)
    for name, path in files_under(site.home).items():  # As one moves a home to S3.
        (s3_home / name).upload(path)
    site.env = {name: value for name, value in site.env.items() if not name.startswith("AWS_")}
    site.env |= s3_server.client_environment()
    mounts, pods = {"s3://YOUR-BUCKET/tickerfeed": s3_home, "/etc/tickerfeed": site.folder}, []
    for deployment in (each for each in objects if each["kind"] == "Deployment"):
        (container,) = deployment["spec"]["template"]["spec"]["containers"]
        environment = {each["name"]: each["value"] for each in container["env"]} | {"TICKERFEED_TOKEN": "t"}
        pods.append((container, start(site, container["args"], environment, mounts)))
    for container, process in pods:
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            process.ready(container[probe]["httpGet"]["path"])
    site.send("news", [story("n3", "Nvidia raises its forecast")])
    site.send("trades", [trade("bob", "NVDA")])
    wait_until(lambda: article_ids(site.feeds().get("bob"))[:1] == ["n3"], "the feed")
    assert [process.stop() for _, process in pods] == [0, 0]
