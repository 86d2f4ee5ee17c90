"""One worker with 1,000,000 users: from a story to its last alert, and a hot swap under load.

The swap is the dearest kind: the master has changed, so all 20,000 articles are linked again.
"""

import os
import re
import time
from functools import partial
from pathlib import Path

import numpy as np
import uvloop

from benchmarks.measure import print_table
from benchmarks.streaming import load
from benchmarks.streaming.market import Market
from benchmarks.streaming.rigs import Ours, print_delays, servers
from models.events.types import News
from models.registry.registry import Registry

RATE = 2500
STORIES = 10


def run(data: Path, quick: bool) -> None:
    with servers() as where, Ours(*where, Market.simulated(), 100_000 if quick else 1_000_000) as ours:
        ours.start(history=3)
        swap(ours, 15 if quick else 60)
        ours.rest()
        alerts(ours)
        print(f"\nthe worker holds {ours.processes[0].memory_info().rss / 1e6:,.0f} MB")


def swap(ours: Ours, seconds: float) -> None:
    staging = Registry(ours.folder / "staging")
    version = staging.publish(ours.market.next_model())
    publish = partial(os.rename, staging.folder / version, ours.registry.folder / version)
    runs = {"No swap": ours.latencies(RATE, seconds), "Swap": ours.latencies(RATE, seconds, publish)}
    rows = [(f"{name}, {seconds} s", RATE, run.seconds) for name, run in runs.items()]
    rows += [(f"{name}, first 12 s", RATE, run.seconds[run.sent < 12]) for name, run in runs.items()]
    print_delays(f"Hot swap with {ours.users:,} users, published 1 s into the run", rows)
    ours.rest()
    print(
        "",
        *re.findall(r"(?:the swap|relinking|reading) .*took .*", (ours.folder / "log").read_text()),
        sep="\n",
    )


def alerts(ours: Ours) -> None:
    """Each is about another stock, and breaks while feeds are still being refreshed for the last."""
    securities, random = ours.market.model.graph.master.securities, np.random.default_rng(0)
    counts, seconds = [], []
    for number in random.permutation(len(securities))[:STORIES].tolist():
        security = securities[number]
        story = News(
            f"breaking-{number}", time.time(), f"{security.name} halts trading", tickers=(security.symbol,)
        )
        stamps = uvloop.run(load.alerts_of(ours.cluster, story))
        counts.append(len(stamps))
        seconds.append(max(stamps))
    print_table(
        f"From a story on `news` to its last alert, for {STORIES} stories",
        ["", "alerts", "seconds"],
        [[pick.__name__, float(pick(counts)), float(pick(seconds))] for pick in (np.median, np.max)],
    )
