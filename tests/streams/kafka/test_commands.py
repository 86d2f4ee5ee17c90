"""`publish`, `tail` and `redrive` against a broker, with no worker."""

import base64
import json
import signal
import subprocess
import time

import pytest

from models.errors import InputError
from streams.kafka.inspection import data_losses, describe_topics, require_sound_topics
from streams.kafka.publish import publish_folder
from streams.kafka.redrive import redrive_letters
from streams.kafka.tail import tail_lines
from streams.kafka.topics import PLACE_HEADER
from tests.harness import TICKERFEED


def test_publish_sends_every_line_once_and_stamps_versions_in_file_order(site):
    clicks = [b'{"n": %d, "pad": "%s"}' % (n, b"x" * 200) for n in range(5000)]
    (site.folder / "clicks.jsonl").write_bytes(b"\r\n".join(clicks) + b"\r\n\r\n")
    versions = [json.dumps({"id": "n", "published_at": 1, "title": str(n)}) for n in range(20)]
    (site.folder / "news.jsonl").write_text("\n".join(["not json", *versions]), encoding="utf-16")
    began = time.time()
    assert json.loads(site.run("publish", site.folder).stdout) == {"news": 21, "clicks": 5000}
    sent = site.records("clicks")
    assert sorted(record.value for record in sent) == sorted(clicks)
    assert {record.partition for record in sent} == {0, 1, 2}
    by_time = {record.timestamp: record.value.decode() for record in site.records("news")}
    assert [by_time[stamp] for stamp in sorted(by_time)][-20:] == versions
    assert min(by_time) > 1000 * began


def test_publish_refuses_a_folder_with_no_events(site):
    with pytest.raises(InputError, match=r"news\.jsonl"):
        publish_folder(site.cluster, site.folder, site.settings.events)


def test_tail_shows_the_latest_records_and_keeps_escapes_from_the_terminal(site):
    topic, producer = site.cluster.topic("alerts"), site.producer()
    values = [b'{"n": %d}' % n for n in range(30)] + ['{\n"t": "茅台\x9b2J"}'.encode(), b"\x1b[2J\xff", None]
    for n, value in enumerate(values):
        producer.send(topic, value, key=b"u%d" % (n % 10), timestamp_ms=1000 + n)
    producer.close()

    def tail(last, key=None):
        return list(tail_lines(site.cluster, topic, last=last, key=key, follow=False))

    assert tail(4) == [
        '{"n": 29}',
        '{ "t": "茅台\\u009b2J"}',
        "\\u001b[2J\\xff",
        '{"key": "u2", "value": null}',
    ]
    assert tail(2, key="u5") == ['{"n": 15}', '{"n": 25}']
    assert len(tail(None)) == 33 and tail(0) == []
    with pytest.raises(InputError, match="no topic absent"):
        list(tail_lines(site.cluster, "absent", last=1, key=None, follow=False))


@pytest.mark.parametrize("ending", ["closed pipe", "Ctrl-C"])
def test_tail_follows_and_ends_quietly(site, ending):
    site.send("dead_letters", [{"n": 1}])
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # Under a runner that ignores SIGINT, the child would inherit that.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(
        [*TICKERFEED, "tail", "dead-letters"], cwd=site.folder, env=site.env, **pipes
    ) as tail:
        signal.signal(signal.SIGINT, previous)
        assert tail.stdout.readline() == b'{"n": 1}\n'
        site.send("dead_letters", [{"n": 2}])
        assert tail.stdout.readline() == b'{"n": 2}\n'
        if ending == "Ctrl-C":
            tail.send_signal(signal.SIGINT)
        else:
            tail.stdout.close()
            site.send("dead_letters", [{"n": 3}])
        assert tail.stderr.read() == b""


def test_redrive_sends_each_letter_once_with_its_first_place_and_time(site):
    letter = {"topic": site.cluster.topic("trades"), "place": "p", "timestamp": 1234}
    letter["value"] = base64.b64encode(b"\xff{}").decode()
    elsewhere = letter | {"topic": site.cluster.topic("rules")}
    site.send("dead_letters", [letter, letter | {"truncated": True}, elsewhere, b"junk"])
    assert redrive_letters(site.cluster) == {"sent": 1, "skipped": 3}
    assert redrive_letters(site.cluster) == {"sent": 0, "skipped": 0}
    (record,) = site.records("trades")
    assert (record.value, record.timestamp, record.headers) == (b"\xff{}", 1234, [(PLACE_HEADER, b"p")])
    assert redrive_letters(site.cluster, from_start=True)["sent"] == 1


def test_topics_that_would_lose_records_are_found(site):
    cluster = site.cluster
    unsound = {
        "rules": {},
        "activity": {"cleanup.policy": "compact"},
        "articles": {"retention.ms": "3600000"},
    }
    with cluster.admin() as admin:
        plans = {cluster.topic(role): {"configs": configs} for role, configs in unsound.items()}
        admin.create_topics(plans, wait_for_metadata=True)
        cluster.ensure_topics()
        losses = list(data_losses(describe_topics(admin, cluster), window_hours=72))
    assert sorted(loss.split()[0] for loss in losses) == sorted(plans)
    with pytest.raises(InputError, match=r"set cleanup\.policy=.*; if it is .*, give \[topics\]"):
        require_sound_topics(cluster, window_hours=72)
