"""The audit trail: how fast feeds are archived, the bytes they take, and one user's week from many."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from os import environ
from pathlib import Path

import numpy as np
import polars as pl
from msgspec import json

from batch.audit.archive import AuditArchive
from batch.audit.records import SCHEMA, Delivery, SentList, user_key

USERS, STORIES, SIZE, DAYS = 200_000, 3000, 10, 10
FLUSH = 20_000  # Feeds.
DAY_MS = 86_400_000


class Market:
    """Each user has 5 stocks and, each day, 30 stories from which their feeds are drawn."""

    def __init__(self) -> None:
        self.random = random = np.random.default_rng(0)
        words = ["".join(random.choice(list("etaoinshrdlucmfw"), 6)) for _ in range(5000)]
        self.users = pl.Series([f"user-{number}" for number in range(USERS)])
        self.keys = pl.Series(list(map(user_key, self.users)))
        self.titles = pl.Series(
            [" ".join(words[i] for i in row) for row in random.integers(5000, size=(STORIES * DAYS, 10))]
        )
        self.ids = pl.Series([f"story-{number}" for number in range(STORIES * DAYS)])
        reason = '{{"kind":"holding","text":"You hold {0} Inc.","path":["stock:{0}"]}}'.format
        self.reasons = pl.Series(list(map(reason, words)))

    def rows(self, day: int, start_ms: int, span_ms: int, feeds: int) -> pl.DataFrame:
        random = self.random
        users, slots = random.integers(USERS, size=feeds).repeat(SIZE), random.integers(30, size=feeds * SIZE)
        stories = day * STORIES + (users * 7919 + slots * 97) % STORIES
        columns = {
            "user_key": self.keys[users],
            "at": (start_ms + random.integers(span_ms, size=feeds)).repeat(SIZE),
            "user_id": self.users[users],
            "feed_id": pl.Series(random.integers(10**15, 10**16, feeds)).cast(pl.String)[
                np.arange(feeds).repeat(SIZE)
            ],
            "position": np.tile(np.arange(SIZE, dtype=np.int32), feeds),
            "article_id": self.ids[stories],
            "title": self.titles[stories],
            "score": random.integers(40_000, size=feeds * SIZE) / 1e4,
            "reason": self.reasons[(users * 31 + slots % 5 * 977) % 5000],
        }
        same = {"kind": "feed", "model": "20260303T020000Z", "variant": "default"}
        rest = (
            pl.lit(same.get(name), kind).alias(name) for name, kind in SCHEMA.items() if name not in columns
        )
        return pl.DataFrame(columns).with_columns(rest).select(SCHEMA.names())

    def records(self, start_ms: int) -> Iterator[bytes]:
        """One flush, as `recommendations` carries it."""
        rows = self.rows(0, start_ms, 2000, FLUSH).with_columns(pl.col("reason").str.json_decode(REASON))
        screen = {
            "url": "https://news.example.com/2026/03/02/markets/a-story-0123456789",
            "source": "Newswire",
        }
        screen |= {"published_at": "2026-03-02T14:30:00.000Z", "thread": "story-12345"}
        items = rows.select("article_id", "title", "score", "reason").to_dicts()
        for i, head in enumerate(rows[::SIZE].select("user_id", "feed_id", "model", "variant").to_dicts()):
            own = [
                item | screen | {"symbols": ["AAPL"], "importance": 0.5}
                for item in items[SIZE * i : SIZE * (i + 1)]
            ]
            yield json.encode(head | {"items": own})


REASON = pl.Struct({"kind": pl.String, "text": pl.String, "path": pl.List(pl.String)})


def run(data: Path, quick: bool) -> None:
    market, items = Market(), 10**7 if quick else 10**8
    today = int(time.time() * 1000) // DAY_MS * DAY_MS
    with tempfile.TemporaryDirectory() as home:
        records, decode = list(market.records(today)), json.Decoder(SentList).decode
        archive, began = AuditArchive(Path(home, "flushes")), time.process_time()
        for flush in range(8):
            archive.append([Delivery("feed", today + flush, decode(record)) for record in records], {})
        rate = 8 * FLUSH / (time.process_time() - began)
        print(f"Decoded, written and merged: {rate:,.0f} feeds per CPU-second, not counting the Kafka client")

        archive, lots = AuditArchive(Path(home, "archive", "audit")), items // DAYS // 10**6
        for day in range(DAYS):
            start = today - (DAYS - day) * DAY_MS
            for lot in range(lots):
                archive.append_rows(market.rows(day, start + lot * DAY_MS // lots, DAY_MS // lots, 10**5))
        print(f"{items:,} items take {archive.size() / items:.1f} bytes each", flush=True)

        command = [
            sys.executable,
            "-m",
            "tickerfeed",
            "audit",
            "user-7",
            "--from",
            str(today // 1000 - 7 * 86400),
        ]
        offline = {
            "TICKERFEED_HOME": home,
            "TICKERFEED_AUDIT__ENABLED": "false",
        }  # So that no broker is needed.
        began = time.monotonic()
        lines = subprocess.run(
            command, env=environ | offline, capture_output=True, check=True
        ).stdout.splitlines()
        print(f"One user's week, {len(lines)} feeds: {time.monotonic() - began:.1f} s for the whole command")
