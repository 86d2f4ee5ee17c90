"""The rival, as an expert would write it: python -m benchmarks.streaming.batched FOLDER

For up to 128 waiting events: push each to its user's last 50 items in Redis, multiply the mean of those
items' vectors with every live article's, and send the exact top 10. That is one Redis round trip and one
matrix product for the batch. It does not re-key, deduplicate, rank by anything but cosine or give reasons.
"""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import msgspec
import numpy as np
from confluent_kafka import Consumer, Producer
from redis import Redis

BATCH, KEPT, TOP, ROWS = 128, 50, 10, 100


class BatchedAgent:
    def __init__(self, folder: Path) -> None:
        self.setup = json.loads((folder / "batched.json").read_text())
        self._names, self._titles = self.setup["names"], self.setup["titles"]
        self._vectors = np.load(folder / "batched.npy")  # The articles, then the stocks.
        self._articles = np.ascontiguousarray(self._vectors[: len(self._titles)].T)
        self._rows = {name: row for row, name in enumerate(self._names)}
        self._redis = Redis.from_url(self.setup["redis"])

    def preload(self, items: Iterable[tuple[str, str]]) -> None:
        pipeline = self._redis.pipeline(transaction=False)
        for user, theirs in groupby(items, key=lambda item: item[0]):
            rows = [self._rows[name] for _, name in theirs]
            pipeline.lpush(self.setup["prefix"] + user, *rows[-KEPT:])
        pipeline.execute()

    def feeds(self, values: Sequence[bytes]) -> Iterator[tuple[str, bytes]]:
        events, pipeline = list(map(msgspec.json.decode, values)), self._redis.pipeline(transaction=False)
        for event in events:
            key = self.setup["prefix"] + event["user_id"]
            pipeline.lpush(key, self._rows[event.get("article_id") or event["symbol"]])
            pipeline.ltrim(key, 0, KEPT - 1).lrange(key, 0, -1)
        histories = pipeline.execute()[2::3]
        counts = np.array(list(map(len, histories)))
        items = self._vectors[[int(row) for rows in histories for row in rows]]
        means = np.add.reduceat(items, counts.cumsum() - counts) / counts[:, None].astype(np.float32)
        for event, rows, scores in zip(events, *top_rows(means @ self._articles), strict=True):
            feed = [
                {"article_id": self._names[row], "title": self._titles[row], "score": score}
                for row, score in zip(rows, scores, strict=True)
            ]
            yield event["user_id"], msgspec.json.encode({"user_id": event["user_id"], "items": feed})

    def run(self) -> None:
        setup, brokers = self.setup, {"bootstrap.servers": self.setup["kafka"]}
        consumer = Consumer(brokers | {"group.id": setup["group"], "auto.offset.reset": "earliest"})
        producer = Producer(brokers | {"linger.ms": 0})
        consumer.subscribe(setup["inputs"])
        while True:
            if first := consumer.poll(1):
                messages = [first, *consumer.consume(BATCH - 1, 0)]
                for key, feed in self.feeds([one.value() for one in messages if not one.error()]):
                    producer.produce(setup["output"], feed, key)
                producer.poll(0)


def top_rows(scores: np.ndarray) -> tuple[list[list[int]], list[list[float]]]:
    """Exact: seen as a grid, a user's best 10 lie in the 10 columns that have the highest maxima."""
    users = np.arange(len(scores))[:, None]
    grid = scores.reshape(len(scores), ROWS, -1)
    columns = np.argpartition(grid.max(axis=1), -TOP)[:, -TOP:]
    near = grid[users, :, columns].reshape(len(scores), -1)
    best = np.argpartition(near, -TOP)[:, -TOP:]
    best = best[users, np.argsort(-near[users, best])]
    return (best % ROWS * grid.shape[2] + columns[users, best // ROWS]).tolist(), near[users, best].tolist()


if __name__ == "__main__":
    BatchedAgent(Path(sys.argv[1])).run()
