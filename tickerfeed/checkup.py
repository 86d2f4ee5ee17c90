"""What `doctor` looks at. It changes nothing."""

import os
from collections.abc import Iterator
from concurrent.futures import wait
from pathlib import Path

from models.storage.location import Location
from streams.http.server import is_loopback
from streams.kafka.cluster import count_brokers
from streams.kafka.inspection import data_losses, describe_topics, early_compaction, weaknesses
from streams.kafka.settings import ROLES
from streams.runtime.tasks import start_thread
from streams.schema_registry.client import SchemaClient
from tickerfeed.failures import explain
from tickerfeed.findings import Finding
from tickerfeed.gap_checks import check_gaps
from tickerfeed.redis_checks import check_redis
from tickerfeed.settings import Settings

HOME_SECONDS = 10
MODEL_SECONDS = 60


def check_everything(settings: Settings) -> Iterator[Finding]:
    # Most checks read `home`, and on a stalled mount would never end.
    if wait([start_thread(settings.registry.live_version)], HOME_SECONDS).not_done:
        yield Finding(
            "FAILED",
            "model",
            f"{settings.home} has not answered for {HOME_SECONDS} s: check its mount or server",
        )
        return
    checks = {"settings": check_settings, "kafka": check_kafka, "redis": check_redis, "model": check_model}
    checks["schemas"] = check_schema_registry
    for subject, check in checks.items():
        try:
            yield from check(settings)
        except Exception as error:
            if (failure := explain(error)) is None:
                raise
            yield Finding("FAILED", subject, failure.message)


def check_settings(settings: Settings) -> Iterator[Finding]:
    yield check_home(settings.home)
    for name in ("securities", "relations", "prices", "funds"):
        if (path := getattr(settings.master, name)) and not Path(path).exists():
            yield Finding("FAILED", "settings", f"there is no file {path}: correct master.{name}")
    if settings.token is None and not is_loopback(settings.http.rpartition(":")[0].strip("[]")):
        yield Finding("warning", "settings", f"on {settings.http} the user routes need TICKERFEED_TOKEN")
    if settings.kafka_client.protocol == "SASL_PLAINTEXT":
        yield Finding("warning", "settings", "SASL_PLAINTEXT does not encrypt what it sends: use SASL_SSL")


def check_home(home: Location) -> Finding:
    if not isinstance(home, Path):  # Whether S3 answers shows in the model's check.
        return Finding("ok", "settings", f"valid; home is {home}")
    home = home.resolve()
    nearest = next(folder for folder in (home, *home.parents) if folder.exists())
    if nearest.is_dir() and os.access(nearest, os.W_OK):
        return Finding("ok", "settings", f"valid; home is {home}")
    return Finding("warning", "settings", f"cannot write to {home}, as `train` and `batch` must")


def check_kafka(settings: Settings) -> Iterator[Finding]:
    cluster = settings.cluster
    with cluster.admin() as admin:
        brokers, down = count_brokers(admin)
        yield Finding("ok", "kafka", f"{brokers} broker(s) at {cluster.servers}, {cluster.settings.protocol}")
        topics = describe_topics(admin, cluster)
    if down:
        yield Finding("warning", "kafka", f"{down} more broker(s) are down")
    findings = [
        *(Finding("FAILED", "topics", text) for topic in topics.values() if (text := topic.write_fault)),
        *(Finding("FAILED", "topics", text) for text in data_losses(topics, settings.feed.window_hours)),
        *(Finding("warning", "topics", text) for text in weaknesses(topics, brokers)),
    ]
    if settings.audit.enabled and (text := early_compaction(cluster, topics)):
        findings.append(Finding("warning", "topics", text))
    if missing := ", ".join(cluster.topic(role) for role in ROLES if role not in topics):
        advice = "`tickerfeed worker` makes them; if yours have other names, set [topics]"
        findings.append(Finding("FAILED", "topics", f"missing {missing}: {advice}"))
    yield from findings or [Finding("ok", "topics", f"all {len(topics)} are there")]
    yield from check_gaps(settings)


def check_schema_registry(settings: Settings) -> Iterator[Finding]:
    if (registry := settings.schema_registry).url:
        SchemaClient(registry).check()
        yield Finding("ok", "schemas", f"a Schema Registry at {registry.url}")
        if registry.password and not registry.uses_tls:
            yield Finding("warning", "schemas", "http:// does not encrypt the password: use https://")


def check_model(settings: Settings) -> Iterator[Finding]:
    registry = settings.registry
    try:
        model = start_thread(registry.live).result(MODEL_SECONDS)
    except TimeoutError:
        raise TimeoutError(
            f"{registry.folder} has not answered for {MODEL_SECONDS} s: check its mount or server"
        ) from None
    if model.version == registry.live_version():
        yield Finding("ok", "model", f"{model.version}, of {len(model.graph.master.securities):,} stocks")
    else:
        text = f"{registry.live_version()} is damaged, so workers use {model.version}: run `tickerfeed train`"
        yield Finding("FAILED", "model", text)
