"""The batch worker and `rebuild`, on real Kafka and Redis."""

import json
import shutil
import socket
import time
from contextlib import closing
from http.client import HTTPConnection
from threading import Event

import pytest
from kafka import TopicPartition
from kafka.admin import OffsetSpec

from batch.archive.archive import Archive
from batch.archive.gaps import lacks_activity
from batch.archive.reader import TopicReader
from batch.metrics import Metrics
from batch.worker import _serving
from models.errors import InputError
from models.events import wire
from models.events.rules import rule_of
from models.events.types import Click, Control, Rule
from models.registry.registry import Registry
from tests.harness import wait_until
from tickerfeed.gap_checks import check_gaps
from tickerfeed.stack.server import free_port

QUICK = "[batch]\nflush_seconds = 0.1\n[embedding]\ndim = 16\nwalks = 2\n[linking]\ntagger = false\n"


def clicks(numbers):
    return [Click(f"u{number % 7}", "n1", float(number), f"c{number}") for number in numbers]


def archived(site):
    return Archive(site.home / "archive").events(days=1e6)


def send(site, role, payloads):
    with closing(site.producer(linger_ms=5)) as producer:
        for number, each in enumerate(payloads):
            value = each if isinstance(each, bytes) else wire.encode(each)
            producer.send(site.cluster.topic(role), value, key=b"%d" % number)
        producer.flush()


def test_each_event_is_archived_once_through_kills(site, log):
    site.configure(QUICK)
    send(site, "articles", log.articles)
    send(site, "activity", [*clicks(range(3000)), b"garbage", wire.Refresh("u1")])
    first = site.start("batch")
    first.wait_until(lambda: list(site.home.glob("archive/*/*.parquet")), "a first file")
    first.kill_with_children()
    # The worst moment for a kill: the rows are written, and their offsets are not.
    (site.home / "archive" / "archive.json").unlink(missing_ok=True)
    send(site, "activity", clicks(range(2000, 3500)))
    send(site, "overflow", clicks(range(3500, 4000)))

    second = site.start("batch").ready()
    second.wait_until(lambda: archived(site).clicks == clicks(range(4000)), "every click")
    assert len(archived(site).news) == len(log.articles)
    assert second.metric("archive_skipped_total", topic="activity") == 1
    assert second.metric("archive_records_total", topic="articles") == len(log.articles)
    assert (second.get("/healthz")[0], second.get("/nothing")[0]) == (200, 404)

    send(site, "rules", [rule_of(Control("erase", "u0", 1e9))])
    second.wait_until(lambda: "u0" not in {click.user_id for click in archived(site).clicks}, "the erasure")
    assert second.stop() == 0


def test_the_reader_skips_aborted_records_and_rereads_a_new_topic(site):
    topic = site.cluster.topic("activity")
    with closing(site.producer(transactional_id=f"{topic}-test")) as producer:
        producer.init_transactions()
        for number, end in enumerate((producer.commit_transaction, producer.abort_transaction)):
            producer.begin_transaction()
            producer.send(topic, wire.encode(*clicks([number])), partition=0).get()
            end()
    with closing(TopicReader(site.cluster, {})) as reader:
        wait_until(reader.lag, "the commit marker")
        assert list(reader.drain()) == clicks([0])
        offsets = reader.offsets()
        assert not reader.outdated()
        with site.cluster.admin() as admin:
            admin.delete_topics([topic])
        wait_until(lambda: topic not in site.cluster.topic_ids(), "the deletion")
        send(site, "activity", clicks(range(10, 30)))
        assert reader.outdated()
    with closing(TopicReader(site.cluster, offsets)) as reader:
        assert set(reader.drain()) == set(clicks(range(10, 30)))


def test_a_newer_workers_record_stops_the_reader(site):
    send(site, "rules", [b'[3,{"kind":"erase"}]'])
    with closing(TopicReader(site.cluster, {})) as reader, pytest.raises(InputError, match="format 3"):
        list(reader.drain())


def test_the_worker_waits_for_kafka(site):
    absent = {"TICKERFEED_KAFKA": f"127.0.0.1:{free_port()}", "TICKERFEED_KAFKA_CLIENT__CONNECT_SECONDS": "1"}
    worker = site.start("batch", **absent)
    worker.wait_until(lambda: worker.metric("archive_errors_total"), "a failed attempt")
    assert (worker.get("/healthz")[0], worker.get("/readyz")[0]) == (200, 503)
    assert worker.stop() == 0


def test_the_worker_listens_on_an_ipv6_address():
    try:
        with socket.create_server(("::1", 0), family=socket.AF_INET6) as probe:
            address = f"[::1]:{probe.getsockname()[1]}"
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    with _serving(address, Metrics(), Event()), closing(HTTPConnection(address)) as connection:
        connection.request("GET", "/healthz")
        assert connection.getresponse().status == 200


def test_a_missed_run_is_caught_up_from_the_archive(site, model, log, monkeypatch):
    site.configure(QUICK)
    registry, then = Registry(site.home / "models"), time.time() - 2 * 86400
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: then)
        registry.publish(model)
    send(site, "articles", log.articles)
    send(site, "activity", log.clicks[:100])
    worker = site.start("batch")
    worker.wait_until(lambda: worker.metric("training_runs_total", outcome="promoted"), "the training")
    data = registry.manifest(registry.live_version()).data
    assert (data.stocks, data.articles, data.clicks) == (120, len(log.articles), 100)
    worker.wait_until(lambda: worker.metric("training_next_timestamp_seconds") > time.time(), "the next time")


def test_rebuild_joins_the_archive_to_the_topics_and_can_be_repeated(site, model, log):
    Registry(site.home / "models").publish(model)
    rules = [Rule("restrict", "AAPL", 1.0), rule_of(Control("erase", "u0", 1e9))]
    Archive(site.home / "archive").append([*log.articles[:5], *clicks(range(70)), *rules], {})
    send(site, "activity", clicks(range(35, 100)))
    send(site, "overflow", clicks(range(100, 140)))

    first = json.loads(site.run("rebuild").stdout)
    assert (first["events"], first["duplicates"], first["resent"]) == (120, 30, 7)
    assert {wire.decode_rule(record.value) for record in site.records("rules")} == set(rules)
    second = json.loads(site.run("rebuild").stdout)
    assert (second["events"], second["resent"]) == (0, 0)


def test_a_deleted_archive_is_refilled_and_expired_records_are_reported(site):
    site.configure(QUICK)
    folder, topic = site.home / "archive", site.cluster.topic("activity")
    send(site, "activity", clicks(range(100)))
    worker = site.start("batch").ready()
    for count, doomed in ((110, folder / "clicks"), (120, folder)):
        worker.wait_until(lambda: len(archived(site).clicks) == count - 10, "the clicks")  # noqa: B023
        shutil.rmtree(doomed, ignore_errors=True)
        send(site, "activity", clicks(range(count - 10, count)))
    worker.wait_until(lambda: archived(site).clicks == clicks(range(120)), "the refill")
    assert "files were deleted" in worker.log and worker.metric("archive_last_gap_timestamp_seconds")
    assert worker.stop() == 0

    send(site, "activity", clicks(range(120, 150)))
    with site.cluster.admin() as admin:
        latest = {TopicPartition(topic, number): OffsetSpec.LATEST for number in range(3)}
        admin.delete_records({one: end.offset for one, end in admin.list_partition_offsets(latest).items()})
    send(site, "activity", clicks(range(150, 160)))
    lost = f"30 records of {topic} expired before they were archived"
    assert [one.verdict for one in check_gaps(site.settings) if lost in one.text] == ["FAILED"]
    worker = site.start("batch").ready()
    assert archived(site).clicks == clicks([*range(120), *range(150, 160)])
    assert lost in worker.log and lacks_activity(folder)
    assert [one.verdict for one in check_gaps(site.settings) if lost in one.text] == ["warning"]
