"""The nightly job's memory on a large simulated archive: loading it, and all of `train`."""

import time
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from batch.archive.archive import DAY, Archive
from batch.archive.tables import CLICKS, TRADES
from batch.settings import BatchSettings
from batch.training.loading import training_events
from benchmarks.measure import Cost, isolated, measure, print_table
from models.events.keys import key_of
from models.events.rules import user_hash
from models.events.types import Rule
from tickerfeed.sample import simulate, simulated_master

STOCKS, STORIES, YEARS = 2_000, 5_000, 3
EVENTS_PER_USER, FILE_ROWS = 50, 1_000_000
CLICK_SHARE, BOT_SHARE = 0.2, 0.02  # Of the events. One account sends the second.


def run(data: Path, quick: bool) -> None:
    count = 5_000_000 if quick else 50_000_000
    with TemporaryDirectory() as home:
        steps = {"write the archive": isolated(write_archive, Path(home), count)}
        steps["load it"] = isolated(load, Path(home))
        steps["train, loading included"] = isolated(train, Path(home))
    rows = [[name, events, *cost] for name, (events, cost) in steps.items()]
    print_table(f"{count:,} trades and clicks", ["", "events", "wall s", "CPU s", "peak MB"], rows)


def write_archive(home: Path, count: int) -> tuple[int, Cost]:
    return count, measure(lambda: _write(home / "archive", count))[1]


def load(home: Path) -> tuple[int, Cost]:
    events, cost = measure(lambda: training_events(Archive(home / "archive"), BatchSettings()))
    return len(events.trades) + len(events.clicks), cost


def train(home: Path) -> tuple[int, Cost]:
    from batch.training.nightly import NightlyJob
    from tickerfeed.settings import load_settings
    from tickerfeed.training import recipe_from

    job = NightlyJob(home, recipe_from(load_settings(), 1), BatchSettings(), simulated_master(STOCKS))
    manifest, cost = measure(job.run)
    return manifest.data.trades + manifest.data.clicks, cost


def _write(archive: Path, count: int) -> None:
    """Trades over some years and clicks over the training period, by skewed users in a few stocks each."""
    master, random, end = simulated_master(STOCKS), np.random.default_rng(0), time.time() - DAY
    days = BatchSettings().training_days
    news = simulate(
        master, users=1, articles=STORIES, trades=1, clicks=0, start=end - days * DAY, hours=days * 24
    ).news
    symbols = pl.Series([security.symbol for security in master.securities])
    splits = [Rule("split", symbol, end - 400 * DAY, ratio="2") for symbol in symbols[:50]]
    Archive(archive).append([*news, *splits], {})
    story_ids = pl.Series([story.id for story in news])
    published = np.array([story.published_at for story in news])
    user_ids = pl.Series([f"user-{number}" for number in range(count // EVENTS_PER_USER)])
    user_keys = np.array([key_of(user_hash(user_id)) for user_id in user_ids])

    clicks = int(count * CLICK_SHARE)
    for table, total, span in ((CLICKS, clicks, days - 1), (TRADES, count - clicks, YEARS * 365)):
        (folder := archive / table.name).mkdir()
        for first in range(0, total, FILE_ROWS):
            numbers = np.arange(first, min(first + FILE_ROWS, total))
            size, times = len(numbers), end - span * DAY * (1 - numbers / total)
            users = (random.random(size) ** 2 * len(user_ids)).astype(np.int64)
            users[: int(size * BOT_SHARE)] = 0
            columns = {"user_id": user_ids.gather(users), "user_key": user_keys[users], "at": times}
            columns["id"] = pl.Series(numbers).cast(pl.String)
            if table is CLICKS:
                stories = np.searchsorted(published, times) - random.integers(1, 20, size)
                columns["article_id"] = story_ids.gather(stories.clip(0))
            else:
                columns["symbol"] = symbols.gather((users * 7 + random.integers(8, size=size)) % len(symbols))
                columns["side"] = pl.Series(["buy", "buy", "sell"]).gather(random.integers(3, size=size))
                columns["quantity"] = random.integers(1, 100, size).astype(float)
            name = f"{datetime.fromtimestamp(times[-1], UTC):%Y-%m-%dT%H%M%S.%f}.parquet"
            pl.DataFrame(columns).write_parquet(folder / name, compression="lz4")
