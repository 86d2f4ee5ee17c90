"""Every command on a small input, a usual one and ten times that.

Each runs as a user would run it, start-up included, with default settings on simulated events. The
servers are a real Kafka and Redis on loopback, whose own CPU time is not counted.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.measure import Cost, print_table
from models.events.times import rfc3339
from tests.harness import Service, Site
from tickerfeed.sample import simulate, simulated_master, write_folder
from tickerfeed.stack.local import LocalStack

USUAL = {"stocks": 500, "users": 1000, "articles": 1000, "trades": 2000, "clicks": 2000}
SCALES = {"small": 0.1, "usual": 1, "ten times": 10}
HOURS = 72
REQUESTS = 500
SEED = 7  # Not the simulator's default, on which the defaults were tried.


def run(data: Path, quick: bool) -> None:
    scales = {name: scale / 5 if quick else scale for name, scale in SCALES.items()}
    with tempfile.TemporaryDirectory() as scratch, LocalStack.on_free_ports(Path(scratch)) as stack:
        servers = stack.kafka.address, stack.redis.url
        costs_at(0.02, *servers)  # Compiles the kernels, if this is the first run.
        costs = {name: costs_at(scale, *servers) for name, scale in scales.items()}
    usual = ", ".join(f"{count * scales['usual']:,.0f} {kind}" for kind, count in USUAL.items())
    rows = []
    for step, cost in costs["usual"].items():
        cells = ["{:.1f} / {:.1f} / {:.0f}".format(*each[step]) for each in costs.values()]
        rows.append([step, *cells, f"{costs['ten times'][step].cpu / cost.cpu:.1f}×"])
    print_table(f"Wall s / CPU s / peak MB. Usual is {usual}.", ["", *costs, "CPU growth"], rows)


def costs_at(scale: float, kafka: str, redis: str) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder), kafka, redis)
        try:
            return dict(_steps(site, {kind: round(count * scale) for kind, count in USUAL.items()}))
        finally:
            site.stop()
            site.delete_data()


def _steps(site: Site, sizes: dict[str, int]) -> Iterator[tuple[str, Cost]]:
    master, start = simulated_master(sizes.pop("stocks"), SEED), time.time() - (HOURS + 1) * 3600
    write_folder(simulate(master, **sizes, start=start, hours=HOURS, seed=SEED), site.folder)
    lines = [
        f"{each.symbol},{each.name},{each.company},{'>'.join(each.industry)},{';'.join(each.concepts)}\n"
        for each in master.securities
    ]
    (site.folder / "securities.csv").write_text("symbol,name,company,industry,concepts\n" + "".join(lines))

    test_from = rfc3339(start + 0.9 * HOURS * 3600)
    for name, command in {
        "check a master": "check securities.csv",
        "check clicks": "check clicks.jsonl",
        "train": "train --securities securities.csv --data .",
        "link": "link news.jsonl",
        "replay": "replay .",
        "publish": "publish .",
    }.items():
        yield name, _cost(site.start(*command.split()))
    # `train` has timed the tagger's training already, and it would hide how the rest grows.
    command = f"evaluate . --securities securities.csv --test-from {test_from} --ranker default"
    yield "evaluate, no tagger", _cost(site.start(*command.split(), TICKERFEED_LINKING__TAGGER="false"))

    # A first worker fills the internal topics and Redis for the steps that follow.
    filler = site.start("worker").ready()
    total = sum(path.read_bytes().count(b"\n") for path in site.folder.glob("*.jsonl"))
    filler.wait_until(
        lambda: filler.metric("events_total") >= total and not filler.metric("lag"), "the events"
    )
    filler.stop()

    worker = site.start("worker")
    yield "worker start-up", _cost(worker, until=lambda: worker.get("/readyz")[0] == 200)
    users = iter(range(REQUESTS + 1))

    def request() -> bool:
        user = next(users)
        assert worker.json(f"/v1/users/sim-{user % sizes['users']}/feed")["items"]
        return user == REQUESTS

    request()
    yield f"{REQUESTS} HTTP feeds", _cost(worker, until=request, pause=0)
    worker.stop()

    archiver = site.start("batch")
    yield "the archiver", _cost(archiver, until=lambda: archiver.get("/readyz")[0] == 200)
    archiver.stop()
    site.delete_data()
    site.env["TICKERFEED_PREFIX"] += "new-"
    yield "rebuild", _cost(site.start("rebuild"))  # From the archive alone, into empty topics and Redis.


def _cost(service: Service, until: Callable[[], bool] | None = None, pause: float = 0.02) -> Cost:
    """Of a process from now until a condition holds, or else until it ends."""
    process, started, peak = psutil.Process(service.pid), time.perf_counter(), 0
    cpu = before = sum(process.cpu_times()[:2])
    while service.poll() is None and not (until and until()):
        time.sleep(pause)
        with suppress(psutil.Error):
            cpu, peak = sum(process.cpu_times()[:2]), max(peak, process.memory_info().rss)
    if service.returncode != (None if until else 0):
        raise RuntimeError(f"{service.args} exited with {service.returncode}:\n{service.log[-2000:]}")
    return Cost(time.perf_counter() - started, cpu - before, peak / 1e6)
