import asyncio

from kafka import TopicPartition

from streams.kafka import producer as producers
from streams.kafka.producer import BatchProducer
from streams.runtime.outages import Dependency, kafka_is_down
from tests.harness import wait_until

KEYS = [b"user-%d" % number for number in range(40)]


def send(site, run, role, *batches):
    async def scene():
        producer = BatchProducer(site.cluster, Dependency("kafka", kafka_is_down))
        for batch in batches:
            await producer.send(role, list(batch), list(batch.values()))
        await producer.close()

    run(asyncio.wait_for(scene(), 120))


def after_compaction(site):
    last = {(record.partition, record.key): record.value for record in site.records("recommendations")}
    return {key for (_, key), value in last.items() if value}


def test_a_tombstone_reaches_the_partitions_that_its_key_was_in_before_more_were_added(site, run):
    cluster, topic = site.cluster, site.cluster.topic("recommendations")
    cluster.ensure_topics()
    send(site, run, "recommendations", dict.fromkeys(KEYS, b"feed"), {KEYS[0]: None})
    assert len(site.records("recommendations")) == len(KEYS) + 1  # One partition only, so far.
    for count in (4, 7):
        with cluster.admin() as admin:
            admin.create_partitions({topic: count})
            wait_until(lambda: len(admin.describe_topics([topic])[0]["partitions"]) == count)  # noqa: B023
        send(site, run, "recommendations", dict.fromkeys(KEYS[1:], b"feed"))
    send(site, run, "recommendations", dict.fromkeys(KEYS[:30]))
    assert after_compaction(site) == set(KEYS[30:])


def test_the_producer_is_renewed_before_its_sequence_numbers_can_wrap(site, run, monkeypatch):
    assert producers.RECORDS_PER_PRODUCER <= 2**30
    monkeypatch.setattr(producers, "RECORDS_PER_PRODUCER", 80)
    site.cluster.ensure_topics()
    send(site, run, "dead_letters", *[dict.fromkeys(KEYS, b"%d" % number) for number in range(5)])
    assert site.read("dead_letters") == [number for number in range(5) for _ in KEYS]
    with site.cluster.admin() as admin:
        (state,) = admin.describe_producers([TopicPartition(site.cluster.topic("dead_letters"), 0)]).values()
    assert sorted(each.last_sequence for each in state.active_producers) == [39, 79, 79]
