"""Trades and clicks to feeds through Kafka and Redis, against an expertly batched agent.

There are 20,000 live articles and 100,000 users: first simulated stories and uniform users, then real
headlines and skewed users. Tickerfeed runs with its default settings. Redis's CPU is counted for both.
"""

from pathlib import Path

import numpy as np

from benchmarks.measure import print_table
from benchmarks.streaming.market import Market
from benchmarks.streaming.rigs import Batched, Flood, Ours, print_delays, servers

HISTORY = 10
RIVAL = "Batched agent"


def run(data: Path, quick: bool) -> None:
    with servers() as where:
        compare("Simulated", *where, Market.simulated(), quick)
        compare("Real headlines", *where, Market.real(data), quick)


def compare(title: str, kafka: str, redis: str, folder: Path, market: Market, quick: bool) -> None:
    users, events, seconds = (30_000, 40_000, 5) if quick else (100_000, 200_000, 20)
    floods: dict[str, Flood] = {}
    with Batched(kafka, redis, folder, market, users) as rival:
        rival.start(HISTORY)
        floods[RIVAL] = rival.flood(events // 2)
        half = floods[RIVAL].events / floods[RIVAL].wall / 2
        delays: list[tuple[str, float, np.ndarray]] = [(RIVAL, half, rival.latencies(half, seconds).seconds)]

    with Ours(kafka, redis, folder, market, users) as ours:
        ours.start(HISTORY)
        for offered in (20, half):
            delays.append(("Tickerfeed", offered, ours.latencies(offered, seconds).seconds))
        floods["Tickerfeed"] = ours.flood(events)

    print_table(
        f"{title}: throughput with {users:,} users",
        ["", "events/CPU s", "ratio", "feeds/event", "events/s", "µs/event", "Redis µs/event", "memory MB"],
        (_throughput(name, flood, _rate(floods[RIVAL])) for name, flood in floods.items()),
    )
    print_delays(f"{title}: from an event to its feed on the topic, in an open loop", delays)


def _rate(flood: Flood) -> float:
    return flood.events / (flood.cpu + flood.redis_cpu)


def _throughput(name: str, flood: Flood, rival: float) -> list[object]:
    events, feeds, wall, cpu, redis_cpu, memory = flood
    each = [1e6 * cpu / events, 1e6 * redis_cpu / events]
    return [name, _rate(flood), f"{_rate(flood) / rival:.2f}×", feeds / events, events / wall, *each, memory]
