from contextlib import closing

import pytest
from kafka.admin import ConfigResource

from batch.archive.reader import TopicReader
from models.events import wire
from models.events.types import Click
from streams.kafka.consumer import reader
from streams.kafka.tail import tail_lines
from streams.runtime.outages import Dependency, kafka_is_down

CODECS = ("gzip", "lz4", "snappy", "zstd")


@pytest.fixture(scope="module")
def clicks(module_site):
    """Each is compressed by the broker, in another codec."""
    cluster, sent = module_site.cluster, []
    cluster.ensure_topics()
    with cluster.admin() as admin:
        for codec in CODECS:
            sent.append(Click("u", codec * 100, 1.0, codec))
            admin.alter_configs(
                [ConfigResource("topic", cluster.topic("activity"), {"compression.type": codec})]
            )
            module_site.send("activity", [wire.encode(sent[-1])])
    return sent


def test_the_archiver_and_the_commands_read_every_codec(module_site, clicks):
    cluster = module_site.cluster
    with closing(TopicReader(cluster, {})) as topics:
        assert sorted(topics.drain(), key=lambda click: click.id) == clicks
    lines = tail_lines(cluster, cluster.topic("activity"), last=None, key=None, follow=False)
    assert sorted(lines) == [wire.encode(click).decode() for click in clicks]


def test_workers_read_every_codec(module_site, clicks, run):
    async def read():
        async with reader(module_site.cluster, Dependency("kafka", kafka_is_down)) as consumer:
            consumer.subscribe([module_site.cluster.topic("activity")])
            return sorted([(await consumer.getone()).value for _ in clicks])

    assert run(read()) == list(map(wire.encode, clicks))
