"""Feeds over HTTP from 100 clients, against the same worker's feeds on the stream, and each other route.

The market and users are those of `stream`. CPU is the worker's, with Redis's beside it.
"""

import asyncio
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

import numpy as np
import uvloop

from benchmarks.measure import print_table
from benchmarks.streaming.market import Market
from benchmarks.streaming.rigs import Ours, servers

CLIENTS, HISTORY = 100, 10
_LENGTH = re.compile(rb"Content-Length: (\d+)")


def run(data: Path, quick: bool) -> None:
    market = Market.simulated()
    users, count = (5000, 15_000) if quick else (100_000, 100_000)
    with servers() as where, HttpRig(*where, market, users) as rig:
        rig.start(HISTORY)
        compare(rig, count)


def compare(rig: "HttpRig", count: int) -> None:
    random = np.random.default_rng(0)
    feeds = [f"/v1/users/u{user}/feed" for user in random.integers(rig.users, size=count)]
    rig.request(feeds[:2000], CLIENTS)
    flood, (cpu, redis_cpu, seconds) = rig.flood(count), rig.request(feeds, CLIENTS)
    stream = flood.feeds / flood.cpu
    print_table(
        "Feeds",
        ["", "feeds/CPU s", "share", "Redis µs/feed", "p99 ms"],
        [
            ["Stream", stream, "", 1e6 * flood.redis_cpu / flood.feeds, ""],
            [
                f"HTTP, {CLIENTS} clients",
                count / cpu,
                f"{count / cpu / stream:.0%}",
                1e6 * redis_cpu / count,
                1e3 * float(np.quantile(seconds, 0.99)),
            ],
        ],
    )
    articles = rig.market.articles[:: len(rig.market.articles) // 200]
    symbols = [each.symbol for each in rig.market.model.graph.master.securities[:200]]
    routes = {
        "A feed": feeds[:200],
        "Its second page": [f"{path}?cursor={rig.json(path)['next']}" for path in feeds[:200]],
        "A feed in one language": [f"{path}?language=en" for path in feeds[:200]],
        "A stock's news": [f"/v1/stocks/{symbol}/news" for symbol in symbols],
        "Related stocks": [f"/v1/stocks/{symbol}/related" for symbol in symbols],
        "An article": [f"/v1/articles/{each.id}" for each in articles],
        "Related stories": [f"/v1/articles/{each.id}/related" for each in articles],
        "Search for two words": [
            f"/v1/search?q={quote(' '.join(each.title.split()[-2:]))}" for each in articles
        ],
    }
    rows = [
        [name, 1e3 * rig.request(paths[:1], 1)[0], 1e3 * rig.request(paths, 1)[0] / len(paths)]
        for name, paths in routes.items()
    ]
    print_table("One client", ["", "CPU ms, first", "CPU ms, each"], rows)


class HttpRig(Ours):
    def request(self, paths: Sequence[str], clients: int) -> tuple[float, float, list[float]]:
        """The worker's CPU seconds, Redis's, and how long each answer took."""
        waiting, seconds = iter(paths), list[float]()

        async def together() -> None:
            await asyncio.gather(*(_client(self._ports[0], waiting, seconds) for _ in range(clients)))

        cpu, redis_cpu = self.cpu(), self._redis_cpu()
        uvloop.run(together())
        return self.cpu() - cpu, self._redis_cpu() - redis_cpu, seconds


async def _client(port: int, paths: Iterator[str], seconds: list[float]) -> None:
    """On a bare connection, because a client library would cost more than the server that it measures."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    for path in paths:
        began = time.perf_counter()
        writer.write(f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n".encode())
        head = await reader.readuntil(b"\r\n\r\n")
        body = await reader.readexactly(int(_LENGTH.findall(head)[0]))
        if not head.startswith(b"HTTP/1.1 200"):
            raise RuntimeError(f"{path}: {body!r}")
        seconds.append(time.perf_counter() - began)
    writer.close()
