"""Redis loses data or refuses writes, under load and with no operator.

No event may be lost or counted twice, and meanwhile no worker may serve a wrong profile or an erased user.
`--long` adds the lowest version of Redis, Sentinel and a Cluster.
"""

import json
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager

import pytest

from tests.cluster.events import trade
from tests.cluster.redis_servers import MovingAddress, Node, Sentinel, start_cluster
from tests.cluster.rig import Rig
from tests.cluster.test_faults import SETTINGS
from tests.harness import Site, wait_until


@contextmanager
def rig_on(url, folder, stack, give_model, long, title):
    site = Site(folder, stack.kafka, url)
    site.configure(SETTINGS)
    give_model(site)
    try:
        rig = Rig(site, stack, rate=500 if long else 100)
        yield rig
        rig.close()
    finally:
        site.stop()
        site.env["TICKERFEED_REDIS"] = stack.redis
        site.delete_data()
    rig.report(title)


@pytest.fixture(scope="module", params=["redis-server", "redis-server-6.2"])
def rig(request, stack, program, give_model, long, tmp_path_factory):
    if request.param != "redis-server" and not long:
        pytest.skip("only with --long")
    folder = tmp_path_factory.mktemp("redis-faults")
    with ExitStack() as exits:
        primary, standby = (Node(folder, exits, program(request.param)) for _ in range(2))
        address = MovingAddress(primary, exits)
        with rig_on(address.url, folder, stack, give_model, long, request.param) as rig:
            rig.address, rig.standby = address, standby
            yield rig


class Witness:
    """Two users who change after a test's snapshot: one buys, and the other is erased."""

    def __init__(self, rig):
        self.rig, self.buyer, self.erased = (
            rig,
            *(f"{name}-{len(rig.figures)}" for name in ("buyer", "erased")),
        )
        rig.site.send("trades", [trade(user, "AAPL", quantity=1) for user in (self.buyer, self.erased)])
        wait_until(lambda: self.answers() == [1, 1], "the first purchases")

    def change(self):
        self.rig.site.send("trades", [trade(self.buyer, "AAPL", quantity=2)])
        self.rig.site.send("controls", [{"action": "erase", "user_id": self.erased}])
        wait_until(lambda: self.answers() == [3, 404], "the second purchase and the erasure")

    def answers(self):
        replies = [self.rig.workers[0].get(f"/v1/users/{user}/profile") for user in (self.buyer, self.erased)]
        return [
            json.loads(body)["positions"]["AAPL"] if status == 200 else status for status, body in replies
        ]

    @contextmanager
    def watching(self):
        """Until the end of the block, a worker answers rightly or not at all."""
        seen, ending = [set(), set()], threading.Event()

        def watch():
            while not ending.wait(0.02):
                for answers, answer in zip(seen, self.answers(), strict=True):
                    answers.add(answer)

        thread = threading.Thread(target=watch, daemon=True)
        thread.start()
        try:
            yield
            wait_until(lambda: self.answers() == [3, 404], "the right answers")
        finally:
            ending.set()
            thread.join()
        assert seen[0] <= {0, 503, 3} and seen[1] <= {0, 503, 404}


@contextmanager
def losing(rig, fault):
    """The block must lose data, and the worker must say so."""
    began = time.time()
    with rig.under_load(fault, everyone=True) as load:
        witness = Witness(rig)
        yield load, witness
    worker = rig.workers[0]
    worker.wait_until(lambda: worker.metric("state_lost_timestamp_seconds") > began, "the metric")
    assert "Redis has lost data" in worker.log


def test_a_wipe(rig):
    with losing(rig, "Redis wiped") as (_, witness):
        witness.change()
        with witness.watching():
            rig.address.node.client.flushall()
    assert "lost data" in rig.site.run("doctor").stdout


def test_eviction_and_a_rebuild_beside_the_worker(rig):
    redis, worker = rig.address.node.client, rig.workers[0]
    with losing(rig, "Keys evicted, then `tickerfeed rebuild`") as (_, witness):
        witness.change()
        with witness.watching():
            shards = sum(redis.memory_usage(key) for key in redis.scan_iter("*{*}", count=5000))
            redis.config_set("maxmemory-policy", "allkeys-random")
            redis.config_set("maxmemory", redis.info("memory")["used_memory"] - shards // 3)
            worker.wait_until(lambda: "redis repair" in worker.get("/readyz")[1], "/readyz to say so")
            assert worker.metric("state_repairing") == 1 and redis.info("stats")["evicted_keys"]
            redis.config_set("maxmemory", 0)
            worker.ready()
            rig.site.run("rebuild")


def test_a_failover_to_a_lagging_replica(rig):
    old, new = rig.address.node, rig.standby
    new.follow(old)
    with losing(rig, "Failover to a lagging replica; the old primary turns read-only") as (_, witness):
        new.client.replicaof("NO", "ONE")
        witness.change()
        with witness.watching():
            rig.address.node, rig.standby = new, old
            old.follow(new)
    old.client.replicaof("NO", "ONE")


@pytest.mark.parametrize(("setting", "value"), [("min-replicas-to-write", 1), ("maxmemory", 1)])
def test_writes_are_refused(rig, setting, value):
    redis, worker = rig.address.node.client, rig.workers[0]
    with rig.under_load(f"Writes refused by {setting}"):
        redis.config_set("maxmemory-policy", "noeviction")
        redis.config_set(setting, value)
        worker.wait_until(lambda: '"redis"' in worker.get("/readyz")[1], "/readyz to say so")
        redis.config_set(setting, 0)


def test_an_older_snapshot_while_no_worker_of_either_kind_runs(rig):
    node = rig.address.node
    with losing(rig, "Redis restarted from an older snapshot, with all workers down") as (_, witness):
        assert rig.batch.stop() == 0
        node.client.save()
        witness.change()
        assert rig.workers[0].stop() == 0
        node.crash()
        node.start()
        assert "lack events" in rig.site.run("doctor", status=1).stdout
        rig.workers[0] = rig.site.start("worker")
        with witness.watching():
            rig.workers[0].ready()
        rig.batch = rig.site.start("batch")


@pytest.fixture
def exits(long):
    if not long:
        pytest.skip("only with --long")
    with ExitStack() as exits:
        yield exits


def test_sentinel(exits, stack, give_model, tmp_path):
    primary, replica = Node(tmp_path, exits), Node(tmp_path, exits)
    replica.follow(primary)
    url = f"redis+sentinel://127.0.0.1:{Sentinel(tmp_path, exits, primary).port}/feeds"
    rig = exits.enter_context(rig_on(url, tmp_path, stack, give_model, True, "Sentinel"))
    with losing(rig, "kill -9 of the primary, whose replica lags") as (_, witness):
        cut_off(replica)
        witness.change()
        with witness.watching():
            primary.crash()
            rig.workers[0].wait_until(lambda: "is whole" in rig.workers[0].log, "the repair")


def test_cluster(exits, stack, program, give_model, tmp_path):
    first, second, third, replica = start_cluster(tmp_path, exits)
    url = f"redis+cluster://127.0.0.1:{first.port},127.0.0.1:{second.port}"
    rig = exits.enter_context(rig_on(url, tmp_path, stack, give_model, True, "Cluster"))
    rig.add_worker()
    rig.wait_for_members(2)
    with rig.under_load("2,000 slots moved"):
        move = [
            "--cluster-from",
            second.id,
            "--cluster-to",
            third.id,
            "--cluster-slots",
            "2000",
            "--cluster-yes",
        ]
        command = [program("redis-cli"), "--cluster", "reshard", f"127.0.0.1:{second.port}", *move]
        subprocess.run(command, check=True, capture_output=True)
    with losing(rig, "kill -9 of a primary, whose replica lags") as (load, witness):
        cut_off(replica)
        witness.change()
        load.wait(seconds=2)
        with witness.watching():
            first.crash()
            rig.workers[0].wait_until(lambda: "is whole" in rig.workers[0].log, "the repair")
    with rig.under_load("`tickerfeed rebuild`", everyone=True):
        rig.site.run("rebuild")
    rig.site.run("doctor")


def cut_off(replica):
    """It stays a replica, and gets no more of its primary's writes."""
    replica.client.config_set("cluster-replica-validity-factor", 0)
    replica.client.config_set("masterauth", "not the password")
    replica.client.config_set("masteruser", "nobody")
    replica.client.client_kill_filter(_type="master")
