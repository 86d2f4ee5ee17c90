"""Each fault strikes a loaded system. No event may be lost or counted twice, and no last feed be stale.

The tests share one system, and each leaves it with one worker. `--long` repeats the faults, under more load.
"""

import os
import random
import resource
import signal
import subprocess
import time
from contextlib import ExitStack

import pytest

from batch.archive.archive import Archive
from tests.cluster.load import STORIES
from tests.cluster.rig import Rig
from tests.harness import TICKERFEED, Site, wait_until
from tickerfeed.stack.local import LocalStack

SETTINGS = f"""
feed = {{ size = {len(STORIES)} }}
embedding = {{ walks = 2, length = 10 }}
linking = {{ tagger = false }}
batch = {{ gate_clicks = 1_000_000_000, flush_seconds = 0.2, threads = 1 }}
"""
rng = random.Random(0)


@pytest.fixture(scope="module")
def rig(running, give_model, long, tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    with ExitStack() as exits:
        stack = running(LocalStack.on_free_ports(folder), exits)
        site = Site(folder, stack.kafka.address, stack.redis.url)
        exits.callback(site.stop)
        site.configure(SETTINGS)
        give_model(site)
        rig = Rig(site, stack, rate=500 if long else 200)
        exits.callback(rig.close)
        yield rig
    rig.report("Fault")


@pytest.fixture
def rounds(long):
    return 3 if long else 1


def test_the_batch_worker_is_killed(rig, rounds):
    """It comes first, and under a light load, so that there is little to train on."""

    def kill_and_restart(**env):
        os.killpg(rig.batch.pid, signal.SIGKILL)
        rig.batch.wait()
        rig.batch = rig.site.start("batch", **env)

    def catch(folder):
        """Returns in the moment that something is being written there."""
        draft, deadline = folder / ".draft", time.time() + 300
        left_over = draft.exists() and draft.stat().st_ctime_ns
        while time.time() < deadline:
            try:
                if draft.stat().st_ctime_ns != left_over:
                    return
            except FileNotFoundError:
                pass
            time.sleep(0.0005)
        pytest.fail(f"nothing was written in {folder}:\n{rig.batch.log}")

    always = {"TICKERFEED_BATCH__SCHEDULE": "* * * * * *"}
    fault = f"kill -9 of the batch worker as it archives, trains and publishes (×{rounds})"
    with rig.under_load(fault, share=0.2):
        for _ in range(rounds):
            catch(rig.site.home / "archive" / "clicks")
            kill_and_restart(**always)
            rig.batch.wait_until(lambda: rig.batch.metric("training_running"), "training")
            time.sleep(rng.uniform(1, 2))
            kill_and_restart(**always)
            catch(rig.registry.folder)
            kill_and_restart()
    assert "corrupt" not in rig.registry.statuses().values()


def test_a_worker_is_killed(rig, rounds):
    with rig.under_load(f"kill -9 of the only worker (×{2 * rounds})"):
        for _ in range(2 * rounds):
            worker = rig.workers[0]
            worker.ready().wait_until(lambda worker=worker: worker.metric("feeds_total"), "its first feeds")
            time.sleep(rng.uniform(0, 1.5))
            rig.workers.pop().kill_with_children()
            rig.add_worker()


def test_workers_join_freeze_and_leave(rig, rounds):
    with rig.under_load(f"1 → 3 → 1 workers, one frozen until dropped and then resumed (×{rounds})"):
        for _ in range(rounds):
            rig.add_worker(), rig.add_worker()
            rig.wait_for_members(3)
            time.sleep(rng.uniform(1, 2))
            frozen = rng.choice(rig.workers)
            frozen.send_signal(signal.SIGSTOP)
            try:
                rig.wait_for_members(2)
                time.sleep(2)  # The others overtake whatever it had in hand.
            finally:
                frozen.send_signal(signal.SIGCONT)
            rig.wait_for_members(3)
            for _ in range(2):
                time.sleep(rng.uniform(0, 1))
                assert rig.workers.pop(0).stop() == 0


@pytest.mark.parametrize("name", ["Kafka", "Redis"])
def test_a_server_is_restarted(rig, rounds, name):
    server, worker = getattr(rig.stack, name.lower()), rig.workers[0]
    with rig.under_load(f"{name} restarted, by SIGTERM and kill -9 in turn (×{rounds})"):
        for round in range(rounds):
            if round % 2:
                server.process.kill()
            server.stop()
            worker.wait_until(lambda: worker.get("/readyz")[0] == 503, "/readyz to own up")
            assert name.lower() in worker.get("/readyz")[1] and worker.get("/healthz")[0] == 200
            server.start()
            worker.ready()
            time.sleep(rng.uniform(0, 2))


def test_transactions_are_aborted(rig, rounds):
    with rig.under_load("A producer that aborts every other transaction", transactional=True) as load:
        load.wait(seconds=2 * rounds**2)
    worker = rig.workers[0]
    worker.wait_until(lambda: worker.metric("lag") == 0, "the markers to leave no lag")


def test_models_are_swapped_and_rolled_back(rig, rounds):
    worker = rig.workers[0]

    def serve(version):
        worker.wait_until(lambda: worker.metric("model_info", version=version), f"model {version}")

    with rig.under_load(f"A swap and a rollback (×{2 * rounds**2})"):
        for _ in range(2 * rounds**2):
            serve(rig.registry.publish(rig.model))
            serve(rig.registry.rollback())


def test_the_registry_cannot_be_written(rig):
    def no_room():
        """Writes fail past this size, as they do on a full disk."""
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    site, folder = rig.site, rig.registry.folder
    files, changed_at = sorted(folder.rglob("*")), folder.stat().st_mtime_ns
    (site.folder / "no-events").mkdir()
    with rig.under_load("No room for a model in the registry"):
        options = {"cwd": site.folder, "env": site.env, "capture_output": True, "text": True}
        done = subprocess.run([*TICKERFEED, "train", "--data", "no-events"], preexec_fn=no_room, **options)
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    assert folder.stat().st_mtime_ns > changed_at, "it failed before it reached the registry"
    assert sorted(folder.rglob("*")) == files
    assert rig.workers[0].metric("model_info", version=rig.registry.live_version())


def test_the_archive_has_every_event_once(rig):
    def archived():
        events = Archive(rig.site.home / "archive").events(days=10_000)
        return len(events.trades) + len(events.clicks), {story.id for story in events.news}

    events = sum(sum(profile["events"].values()) for profile in rig.expected.values())
    wait_until(lambda: archived() == (events, rig.old_news | set(STORIES)), "every event to be archived once")


def test_the_worker_drains_and_another_takes_over(rig):
    with rig.under_load("SIGTERM to the only worker", everyone=True):
        assert rig.workers.pop().stop() == 0
        rig.add_worker()
    assert not rig.site.read("dead_letters")
