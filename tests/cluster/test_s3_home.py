"""The commands with `home` on a real S3 server."""

import json
import time
from threading import Event

import polars as pl
import pytest

from batch.archive.archive import Archive
from models.events.types import Trade
from models.registry.registry import Registry
from models.storage import lease
from tests.cluster.events import article_ids, counts, story, trade
from tests.harness import Site
from tests.s3_server import KEY_ID, SECRET

QUICK = "[batch]\nflush_seconds = 0.2\n[embedding]\ndim = 16\nwalks = 2\n[linking]\ntagger = false\n"


@pytest.fixture
def model(give_model, tmp_path):
    give_model(local := Site(tmp_path, "127.0.0.1:1", "redis://127.0.0.1:1"))
    return Registry(local.home / "models").live()


@pytest.fixture
def site(s3_home, site):
    site.env["TICKERFEED_HOME"] = str(s3_home)
    site.configure(QUICK)
    return site


def archived_users(home):
    try:
        paths = (home / "archive" / "trades").glob("*.parquet")
        return {user for path in paths for user in pl.read_parquet(path.read_bytes())["user_id"]}
    except OSError:  # A file was being replaced.
        return None


def test_archive_outage_erase_train_swap_and_rebuild(site, s3_home, s3_server, model):
    first, up = site.settings.registry.publish(model), Event()
    up.set()
    with s3_server.relay(lambda request: up.is_set()) as endpoint:
        worker, batch = (site.start(name, AWS_ENDPOINT_URL=endpoint) for name in ("worker", "batch"))
        worker.ready(), batch.ready()
        site.send("news", [story("n1", "Nvidia raises its forecast")])
        site.send("trades", [trade("ann", "NVDA"), trade("bob", "NVDA")])
        batch.wait_until(lambda: archived_users(s3_home) == {"ann", "bob"}, "the trades")

        up.clear()
        worker.wait_until(lambda: not worker.metric("model_folder_readable"), "the outage to show")
        site.send("trades", [trade("cat", "NVDA")])
        site.send("controls", [{"action": "erase", "user_id": "bob"}])
        worker.wait_until(lambda: article_ids(site.feeds().get("cat")) == ["n1"], "a feed in the outage")
        assert batch.metric("archive_errors_total") and worker.metric("model_info", version=first)
        up.set()
        batch.wait_until(lambda: archived_users(s3_home) == {"ann", "cat"}, "the erasure")

        second = json.loads(site.run("train").stdout)["version"]
        assert site.settings.registry.manifest(second).data.trades == 2
        worker.wait_until(lambda: worker.metric("model_info", version=second), "the swap")
        archive = Archive(s3_home / "archive")
        archive.append([Trade("dan", "NVDA", "buy", time.time(), "in no topic")], archive.offsets())
        assert json.loads(site.run("rebuild").stdout)["events"] == 1
        worker.wait_until(lambda: counts(worker, "dan") == (1, 0), "the rebuilt profile")
        assert "FAILED" not in site.run("doctor").stdout
        assert (worker.stop(), batch.stop()) == (0, 0)
    assert not any(secret in worker.log + batch.log for secret in (KEY_ID, SECRET, endpoint))
    assert (s3_home / "reports" / "unknown-companies.csv").exists()
    assert not [path for path in site.folder.iterdir() if path.is_dir()]


def test_a_batch_worker_killed_while_it_publishes_leaves_the_live_model(
    site, s3_home, s3_server, model, monkeypatch, long
):
    if not long:
        pytest.skip("only with --long")
    registry, then, publishing = site.settings.registry, time.time() - 2 * 86400, Event()
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: then)
        old = registry.publish(model)

    def passes(request):
        if request.startswith("PUT") and request.endswith("/manifest.json"):
            publishing.set()
        return not publishing.is_set()

    with s3_server.relay(passes) as endpoint:
        batch = site.start("batch", AWS_ENDPOINT_URL=endpoint)
        batch.wait_until(publishing.is_set, "the publishing")
        batch.kill_with_children()
    (unfinished,) = {path.name for path in registry.folder.iterdir() if path.is_dir()} - {old}
    assert (registry.folder / unfinished / "space").exists()
    assert registry.statuses() == {old: "live"}
    assert [each.version for each in registry.manifests()] == [old]  # So the night's run is still due.

    monkeypatch.setattr(lease, "LEASE_SECONDS", 2)  # The dead process still holds the lock.
    new = registry.publish(model)
    assert registry.statuses() == {old: "earlier", new: "live"}
    assert {path.name for path in registry.folder.iterdir()} == {old, new, ".lock", ".training"}
