"""Trades and clicks to feeds through Kafka and Redis, against the plain agent on Faust and on Quix Streams.

All of it is simulated: 20,000 live articles and 100,000 users with 10 past events each, drawn uniformly.
Tickerfeed runs with its default settings. CPU is that of the agents' processes; Redis's is given beside it.
"""

from pathlib import Path

import numpy as np

from benchmarks.measure import print_table
from benchmarks.streaming.market import Market
from benchmarks.streaming.rigs import Flood, Ours, Plain, print_delays, servers

HISTORY = 10
FRAMEWORKS = {"faust": "Plain agent on Faust", "quix": "Plain agent on Quix Streams"}


def run(data: Path, quick: bool) -> None:
    market = Market.simulated()
    with servers() as where:
        compare(*where, market, quick)


def compare(kafka: str, redis: str, folder: Path, market: Market, quick: bool) -> None:
    users, events, seconds = (30_000, 40_000, 5) if quick else (100_000, 200_000, 20)
    floods: dict[str, Flood] = {}
    delays: list[tuple[str, float, np.ndarray]] = []
    for framework, name in FRAMEWORKS.items():
        with Plain(kafka, redis, folder, market, users) as plain:
            plain.start(framework, HISTORY)
            floods[name] = plain.flood(events // 16)
            half = floods[name].events / floods[name].wall / 2
            delays.append((name, half, plain.latencies(half, seconds).seconds))

    rate = 5 * max(half for _, half, _ in delays)
    best = max(flood.events / flood.cpu for flood in floods.values())
    with Ours(kafka, redis, folder, market, users) as ours:
        ours.start(HISTORY)
        for offered in (20, rate / 5, rate):
            delays.append(("Tickerfeed", offered, ours.latencies(offered, seconds).seconds))
        floods["Tickerfeed"] = ours.flood(events)
        ours.add_worker()
        floods["Tickerfeed, two workers"] = ours.flood(events)

    print_table(
        f"Throughput with {users:,} users",
        ["", "events/CPU s", "ratio", "feeds/CPU s", "events/s", "µs/event", "Redis µs/event", "memory MB"],
        (_throughput(name, flood, best) for name, flood in floods.items()),
    )
    print_delays("From an event to its feed on the topic, in an open loop", delays)


def _throughput(name: str, flood: Flood, best: float) -> list[object]:
    events, feeds, wall, cpu, redis_cpu, memory = flood
    each = [1e6 * cpu / events, 1e6 * redis_cpu / events]
    return [name, events / cpu, f"{events / cpu / best:.1f}×", feeds / cpu, events / wall, *each, memory]
