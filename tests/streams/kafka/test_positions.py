import asyncio
import math
from contextlib import closing

import pytest
from aiokafka import TopicPartition

from streams.kafka import positions
from streams.kafka.consumer import reader
from streams.kafka.monitor import TopicMonitor
from streams.runtime.outages import Dependency, kafka_is_down
from tests.harness import PATIENCE, wait_until


@pytest.mark.parametrize(("trust_seconds", "order"), [(0, range(10)), (math.inf, [*range(3, 10), 0, 1, 2])])
def test_a_new_topic_is_read_whole_and_once_however_late_it_is_noticed(
    site, run, monkeypatch, trust_seconds, order
):
    monkeypatch.setattr(positions, "TRUST_SECONDS", trust_seconds)
    cluster, kafka, seen = site.cluster, Dependency("kafka", kafka_is_down), []
    partition = TopicPartition(cluster.topic("controls"), 0)
    site.send("controls", [b"old"] * 3)

    async def scene(monitor):
        tracked = positions.ReadPositions(monitor)

        async def read_to(offset):
            while True:
                fetched = await tracked.check(consumer, await consumer.getmany(timeout_ms=100))
                seen.extend(record.value for record in fetched.get(partition, ()) if record.value)
                if fetched and tracked.next[partition] == offset:
                    return

        async with reader(cluster, kafka, fetch_max_wait_ms=20) as consumer:
            consumer.assign([partition])
            await read_to(3)
            consumer.pause(partition)
            await asyncio.sleep(0.2)  # For the open fetch to return.
            with cluster.admin() as admin:
                admin.delete_topics([partition.topic])
                wait_until(lambda: partition.topic not in admin.list_topics())
            site.send("controls", [b"%d" % number for number in range(10)])
            consumer.resume(partition)
            await read_to(10)
            if trust_seconds:
                await monitor.refresh()
                await read_to(10)

    with closing(TopicMonitor(cluster, kafka)) as monitor:
        run(asyncio.wait_for(scene(monitor), PATIENCE))
    assert seen == [b"old"] * 3 + [b"%d" % number for number in order]
