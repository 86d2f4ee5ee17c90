"""From a breaking story to its alert, when it is sent straight after 15,000 fresh real headlines."""

import time
from pathlib import Path

import uvloop
from msgspec.structs import replace

from benchmarks.measure import print_table
from benchmarks.streaming import load
from benchmarks.streaming.market import Market
from benchmarks.streaming.rigs import Ours, servers
from models.events.types import News

BACKLOG, USERS, ROUNDS = 15_000, 10_000, 5


def run(data: Path, quick: bool) -> None:
    market = Market.real(data)
    with servers() as where, Ours(*where, market, USERS) as ours:
        ours.start(history=10)
        rows = [one_round(ours, number) for number in range(1 if quick else ROUNDS)]
    print_table(f"With {USERS:,} users", ["alerts", "first, s", "last, s", "backlog cleared, s"], rows)


def one_round(ours: Ours, number: int) -> list[float]:
    now, security = time.time(), ours.market.model.graph.master.securities[-1 - number]
    backlog = [
        News(f"{number}-{story.id}", now, story.title, tickers=story.tickers, source=story.source)
        for story in ours.market.articles[-BACKLOG:]
    ]
    story = News(f"breaking-{number}", now, f"{security.name} files for bankruptcy protection")
    linked = ours.metric("articles_total")
    seconds = uvloop.run(load.alerts_of(ours.cluster, replace(story, tickers=(security.symbol,)), backlog))
    while ours.metric("articles_total") < linked + BACKLOG or ours.metric("alert_backlog"):
        time.sleep(0.1)
    cleared = time.time() - now
    ours.rest()
    return [len(seconds), min(seconds), max(seconds), cleared]
