"""The plain agent, as one would first write it: python -m benchmarks.streaming.plain faust|quix FOLDER

For each event: read the user's last items from Redis, take the mean of their vectors, multiply it with every
live article's, send the top 10, and write the item to Redis. It is given every fair advantage: one Redis
round trip, a partial sort, float32 and msgspec. It does not re-key, deduplicate, rank by anything but cosine
or give reasons.
"""

import json
import sys
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from redis import Redis

KEPT = 50


class Recommender:
    def __init__(self, folder: Path) -> None:
        self.setup = json.loads((folder / "plain.json").read_text())
        self._vectors = np.load(folder / "plain.npy")  # The articles, then the stocks.
        self._articles = self._vectors[: len(self.setup["titles"])]
        self._rows = {name: row for row, name in enumerate(self.setup["names"])}
        self._redis = Redis.from_url(self.setup["redis"])

    def preload(self, items: Iterable[tuple[str, str]]) -> None:
        pipeline = self._redis.pipeline(transaction=False)
        for user, theirs in groupby(items, key=lambda item: item[0]):
            pipeline.lpush(self.setup["prefix"] + user, *(self._rows[name] for _, name in theirs))
        pipeline.execute()

    def feed(self, value: bytes) -> tuple[bytes, bytes]:
        event = msgspec.json.decode(value)
        key = self.setup["prefix"] + event["user_id"]
        pipeline = self._redis.pipeline(transaction=False)
        pipeline.lpush(key, self._rows[event.get("article_id") or event["symbol"]])
        *_, rows = pipeline.ltrim(key, 0, KEPT - 1).lrange(key, 0, -1).execute()
        scores = self._articles @ self._vectors[[int(row) for row in rows]].mean(axis=0)
        top = np.argpartition(scores, -10)[-10:]
        items = [
            {
                "article_id": self.setup["names"][row],
                "title": self.setup["titles"][row],
                "score": float(scores[row]),
            }
            for row in top[np.argsort(-scores[top])]
        ]
        return event["user_id"].encode(), msgspec.json.encode({"user_id": event["user_id"], "items": items})


def on_faust(recommender: Recommender, folder: Path) -> None:
    import asyncio

    import faust
    import uvloop

    async def main() -> None:
        setup = recommender.setup
        app = faust.App(
            setup["group"],
            broker=f"kafka://{setup['kafka']}",
            datadir=folder / "faust",
            key_serializer="raw",
            value_serializer="raw",
            topic_allow_declare=False,
            topic_disable_leader=True,
            table_standby_replicas=0,
            web_enabled=False,
            loop=asyncio.get_running_loop(),
        )
        output = app.topic(setup["output"])

        @app.agent(app.topic(*setup["inputs"]))
        async def recommend(stream: Any) -> None:
            async for value in stream:
                key, feed = recommender.feed(value)
                await output.send(key=key, value=feed)

        await app.start()
        await app.wait_until_stopped()

    uvloop.run(main())


def on_quix(recommender: Recommender, folder: Path) -> None:
    from quixstreams import Application
    from quixstreams.models import Serializer

    class Second(Serializer):
        def __call__(self, value: tuple[bytes, bytes], ctx: object) -> bytes:
            return value[1]

    setup = recommender.setup
    app = Application(
        setup["kafka"],
        consumer_group=setup["group"],
        auto_offset_reset="earliest",
        auto_create_topics=False,
        state_dir=folder / "quix",
        producer_extra_config={"linger.ms": 0},
        loglevel="WARNING",
    )
    output = app.topic(setup["output"], key_serializer="bytes", value_serializer=Second())
    for name in setup["inputs"]:
        feeds = app.dataframe(app.topic(name, value_deserializer="bytes")).apply(recommender.feed)
        feeds.to_topic(output, key=lambda feed: feed[0])
    app.run()


if __name__ == "__main__":
    where = Path(sys.argv[2])
    {"faust": on_faust, "quix": on_quix}[sys.argv[1]](Recommender(where), where)
