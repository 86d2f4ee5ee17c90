"""Other users' feeds while one bot sends a million clicks in ten seconds.

The bot's clicks are spread over every partition, so everybody else's clicks have some of them in front.
"""

import asyncio
import multiprocessing
import time
from multiprocessing.synchronize import Barrier
from pathlib import Path

import numpy as np
import uvloop
from aiokafka import AIOKafkaProducer

from benchmarks.streaming.market import Market
from benchmarks.streaming.rigs import Ours, print_delays, servers
from models.events.types import Click, Trade
from streams.kafka.cluster import Cluster
from tickerfeed.sample import record_of

USERS, RATE = 20_000, 200
BOT_RATE, BOT_BATCH = 100_000, 1000


def run(data: Path, quick: bool) -> None:
    with servers() as where, Ours(*where, Market.simulated(), USERS) as ours:
        flood(ours, 200_000 if quick else 1_000_000)


def flood(ours: Ours, clicks: int) -> None:
    ours.start(history=3)
    seconds = clicks / BOT_RATE + 2
    spawner = multiprocessing.get_context("spawn")
    ready, go = spawner.Barrier(2), spawner.Barrier(2)
    article_ids = [article.id for article in ours.market.articles[-200:]]
    bot = spawner.Process(target=_bot, args=(ours.cluster, article_ids, clicks, ready, go), daemon=True)
    bot.start()
    ready.wait()
    runs = {"no bot": ours.latencies(RATE, seconds)}
    before = ours.cpu()
    runs["beside the bot"] = ours.latencies(RATE, seconds, go.wait)
    bot.join()
    ours.rest()
    counted = ours.json("/v1/users/bot/profile")["events"]["clicks"]
    print_delays(
        f"{counted:,} of the bot's {clicks:,} clicks were counted, in {ours.cpu() - before:.0f} CPU-seconds",
        (
            (f"{kind.__name__}s, {name}", RATE, run.seconds[np.array([type(e) is kind for e in run.events])])
            for kind in (Trade, Click)
            for name, run in runs.items()
        ),
    )


def _bot(cluster: Cluster, article_ids: list[str], clicks: int, ready: Barrier, go: Barrier) -> None:
    async def send() -> None:
        async with AIOKafkaProducer(**cluster.aiokafka_options(), max_batch_size=1 << 20) as producer:
            # Built beforehand, or the bot would take a core from what is measured.
            now = time.time()
            batches = [producer.create_batch() for _ in range(clicks // BOT_BATCH)]
            for number in range(clicks):
                click = Click("bot", article_ids[number % len(article_ids)], now, str(number))
                batches[number // BOT_BATCH].append(key=None, value=record_of(click), timestamp=None)
            for barrier in (ready, go):
                await asyncio.to_thread(barrier.wait)
            began = time.monotonic()
            for number, batch in enumerate(batches):
                await asyncio.sleep(began + number * BOT_BATCH / BOT_RATE - time.monotonic())
                partition = number % cluster.topics.partitions
                await producer.send_batch(batch, cluster.topic("clicks"), partition=partition)

    uvloop.run(send())
