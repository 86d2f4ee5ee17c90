"""These fail if Faust's or aiokafka's internals move from under `streams.kafka.faust_app`."""

import asyncio
import inspect

import faust
import pytest
from aiokafka import AIOKafkaProducer, TopicPartition

from streams.kafka import faust_app
from streams.kafka.consumer import reader
from streams.kafka.faust_app import BUFFERED_BATCHES, BatchingApp, batches
from streams.kafka.monitor import TopicMonitor
from streams.runtime.outages import Dependency, kafka_is_down
from streams.settings import WorkerSettings
from tests.harness import PATIENCE

SIZE = 10
KAFKA = Dependency("kafka", kafka_is_down)


@pytest.mark.parametrize(
    ("ours", "hooks"),
    [
        (BatchingApp, "_new_consumer _on_agent_error _create_directories"),
        (faust_app._WithoutTables, "on_start"),
        (faust_app._SameThread, "start stop call_thread"),
        (
            faust_app.BatchingConsumer,
            "_new_consumer_thread on_partitions_assigned _drain_messages ack force_commit perform_seek"
            " verify_event_path close",
        ),
    ],
)
def test_every_override_still_overrides(ours, hooks):
    for name in hooks.split():
        theirs = getattr(ours.__base__, name)
        assert list(inspect.signature(getattr(ours, name)).parameters) == list(
            inspect.signature(theirs).parameters
        )
    assert faust.__version__ == "0.15.3"


def new_app(cluster):
    return BatchingApp(cluster, KAFKA, TopicMonitor(cluster, KAFKA), WorkerSettings(batch_size=SIZE))


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():
            await asyncio.sleep(0.02)


async def send(cluster, role, values):
    """In transactions, whose markers and aborted records leave gaps in the offsets."""
    async with AIOKafkaProducer(
        **cluster.aiokafka_options(), transactional_id=cluster.group(role)
    ) as producer:
        for commit, some in ((producer.abort_transaction, [-1]), (producer.commit_transaction, values)):
            await producer.begin_transaction()
            for value in some:
                await producer.send(cluster.topic(role), b"%d" % value, partition=0)
            await producer.flush()
            await commit()


async def committed(cluster, role):
    async with reader(cluster, KAFKA, group_id=cluster.group("workers")) as consumer:
        return await consumer.committed(TopicPartition(cluster.topic(role), 0))


def values(batch):
    return [int(record.value) for record in batch.records]


def test_a_stuck_agent_holds_up_no_other_and_a_stop_commits_what_was_done(site, run):
    cluster, seen = site.cluster, {"news": [], "trades": []}
    cluster.ensure_topics()

    async def scene():
        app, unstuck = new_app(cluster), asyncio.Event()

        @app.agent_on("news")
        async def slow(stream):
            async for batch in batches(stream):
                await unstuck.wait()
                seen["news"].append(values(batch))

        @app.agent_on("trades")
        async def quick(stream):
            async for batch in batches(stream):
                seen["trades"] += values(batch)

        await send(cluster, "news", range(100))
        running = asyncio.create_task(app.run())
        await until(lambda: app.batcher.assigned() and app.batcher.kafka.paused())
        await send(cluster, "news", range(100, 200))
        await send(cluster, "trades", [7])
        await until(lambda: seen["trades"])
        assert BUFFERED_BATCHES * SIZE < app.batcher.lags({})[cluster.topic("news")] <= 100
        assert await committed(cluster, "news") is None

        unstuck.set()
        await until(lambda: sum(map(len, seen["news"])) == 200)
        await app.stop()
        await running
        return await committed(cluster, "news")

    assert run(scene()) == 200 + 5  # Two aborted records and three markers come before the last.
    assert seen == {
        "news": [list(range(start, start + SIZE)) for start in range(0, 200, SIZE)],
        "trades": [7],
    }


def test_an_error_ends_the_app_and_nothing_is_committed_past_it(site, run):
    cluster, seen = site.cluster, []
    cluster.ensure_topics()

    async def scene():
        app = new_app(cluster)

        @app.agent_on("news")
        async def fragile(stream):
            async for batch in batches(stream):
                seen.extend(values(batch))
                if 15 in values(batch):
                    raise ZeroDivisionError

        await send(cluster, "news", range(50))
        with pytest.raises(ZeroDivisionError):
            await app.run()
        await app.batcher.force_commit()
        await app.batcher.kafka.stop()
        return await committed(cluster, "news")

    assert run(scene()) == 2 + SIZE
    assert seen == list(range(2 * SIZE))
