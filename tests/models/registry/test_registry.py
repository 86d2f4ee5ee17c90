import json
import resource
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from models.embedding.settings import EmbeddingSettings
from models.errors import InputError
from models.events.types import Log
from models.graph.core import CoreGraph
from models.news.linking.settings import LinkingSettings
from models.news.linking.training import train_linker
from models.ranking.settings import FeedSettings
from models.registry.manifest import BadModel, Manifest
from models.registry.registry import Registry
from models.storage.errors import StorageUnavailable
from models.training import fit
from tickerfeed.sample import simulated_master


@pytest.fixture(scope="module")
def model():
    graph = CoreGraph.build(simulated_master(30))
    linker = train_linker(graph, [], LinkingSettings(tagger=False))
    return fit(graph, linker, Log(), EmbeddingSettings(dim=16, walks=2, length=10), FeedSettings(), threads=1)


@pytest.fixture
def registry(tmp_path):
    return Registry(tmp_path / "models")


def vectors_of(registry, version):
    return registry.folder / version / "space" / "vectors.safetensors"


def test_a_published_model_is_live_and_loads_as_it_was(registry, model):
    version = registry.publish(model, Manifest(reason="passed", scores={"candidate": 0.5}))
    live = registry.live()
    assert live.version == version == registry.live_version()
    assert np.array_equal(live.space.entities, model.space.entities)
    assert (live.graph.ids, live.linker.version) == (model.graph.ids, model.linker.version)
    assert registry.manifest(version).scores == {"candidate": 0.5}


def test_an_empty_registry_says_to_train(registry):
    assert registry.live_version() is None
    with pytest.raises(InputError, match="tickerfeed train"):
        registry.live()


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[-1] ^= 1
    path.write_bytes(data)


def from_the_future(path):
    (path.parents[1] / "manifest.json").write_text(json.dumps({"format": 2, "checksums": []}))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (flip_a_byte, "vectors.safetensors does not match"),
        (lambda path: path.unlink(), "vectors.safetensors is missing"),
        (lambda path: path.with_name("extra.json").write_text("{}"), "extra.json does not match"),
        (lambda path: (path.parents[1] / "manifest.json").write_text('{"form'), "cannot be read"),
        (from_the_future, "model format 2"),
    ],
)
def test_a_damaged_model_is_refused_and_the_one_before_serves(registry, model, damage, message):
    old, new = registry.publish(model), registry.publish(model)
    damage(vectors_of(registry, new))
    with pytest.raises(BadModel, match=message):
        registry.load(new)
    assert registry.live().version == old
    assert registry.statuses() == {old: "live", new: "corrupt"}


def test_what_a_killed_publisher_left_is_ignored_and_cleared(registry, model):
    old = registry.publish(model)
    shutil.copytree(registry.folder / old, registry.folder / ".draft")
    shutil.copytree(registry.folder / old / "space", registry.folder / "20990101T000000Z" / "space")
    assert registry.live_version() == old
    assert registry.publish(model) == registry.live_version() == "20990101T000001Z"
    assert not (registry.folder / ".draft").exists()


@pytest.mark.parametrize("largest_file", [100, 300_000])
def test_a_full_disk_leaves_the_live_model_and_no_litter(registry, model, largest_file):
    version = registry.publish(model)
    before, limits = sorted(registry.folder.rglob("*")), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            registry.publish(model)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert sorted(registry.folder.rglob("*")) == before
    assert registry.live().version == version


def test_publishers_at_once_each_get_a_whole_version(registry, model):
    with ThreadPoolExecutor(4) as pool:
        versions = list(pool.map(lambda _: Registry(registry.folder).publish(model), range(4)))
    assert sorted(registry.statuses().values()) == ["earlier"] * 3 + ["live"]
    assert registry.live_version() == max(versions)


def test_a_rollback_holds_until_a_model_passes(registry, model):
    first, corrupt, bad = (registry.publish(model) for _ in range(3))
    flip_a_byte(vectors_of(registry, corrupt))
    assert registry.rollback() == first
    refused = registry.refuse(Manifest(reason="refused: worse"))
    assert registry.live_version() == first
    assert (registry.statuses()[bad], registry.statuses()[refused]) == ("rolled-back", "refused")
    assert (registry.manifests()[-1].promoted, registry.manifests()[-1].reason) == (False, "refused: worse")
    with pytest.raises(InputError, match="no earlier sound model"):
        registry.rollback()
    assert registry.publish(model) == registry.live_version()
    assert registry.rollback() == first


def test_a_rollback_leaves_the_model_that_is_served_when_the_newest_is_corrupt(registry, model):
    first, _, corrupt = (registry.publish(model) for _ in range(3))
    flip_a_byte(vectors_of(registry, corrupt))
    assert registry.rollback() == registry.live_version() == first


def test_old_models_go_but_never_the_live_one(registry, model, monkeypatch):
    versions = [registry.publish(model) for _ in range(4)]
    assert registry.prune(keep=3, days=14) == versions[:1]
    registry.rollback()
    later = time.time() + 15 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    registry.prune(keep=3, days=14)
    assert [path.name for path in registry.folder.glob("2*")] == [versions[2]]


def test_retention_runs_from_when_a_model_was_replaced(registry, model, monkeypatch):
    old = registry.publish(model)
    later = time.time() + 100 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    registry.publish(model)
    assert registry.prune(keep=3, days=14) == []
    assert registry.rollback() == old


def test_a_model_that_was_gone_back_to_is_kept_from_when_it_was_replaced_again(registry, model, monkeypatch):
    good, _ = registry.publish(model), registry.publish(model)
    registry.rollback()
    later = time.time() + 15 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    registry.publish(model)
    registry.prune(keep=14, days=14)
    assert registry.rollback() == good


def test_on_s3_models_are_published_at_once_checked_rolled_back_and_pruned(s3_home, model):
    registry = Registry(s3_home)
    with ThreadPoolExecutor(4) as pool:
        first, second, third, fourth = sorted(pool.map(lambda _: registry.publish(model), range(4)))
    assert np.array_equal(registry.live().space.entities, model.space.entities)
    assert registry.statuses()[fourth] == "live"
    vectors_of(registry, fourth).upload(b"damaged")
    refused = registry.refuse(Manifest(reason="refused: worse"))
    assert registry.live().version == third
    assert (registry.statuses()[fourth], registry.statuses()[refused]) == ("corrupt", "refused")
    assert registry.rollback() == registry.live_version() == second
    assert registry.prune(keep=1, days=14) == [first, third]
    assert registry.statuses() == {second: "live", fourth: "rolled-back", refused: "refused"}


@pytest.mark.parametrize("unanswered", ["manifest.json", "vectors.safetensors"])
def test_an_s3_outage_is_not_taken_for_a_corrupt_model(s3_home, model, monkeypatch, unanswered):
    registry, stream = Registry(s3_home), s3_home.bucket.stream
    registry.publish(model)

    def failing(key, etag):
        if key.endswith(unanswered):
            raise StorageUnavailable("no answer")
        return stream(key, etag)

    monkeypatch.setattr(s3_home.bucket, "stream", failing)
    for action in (registry.live, registry.statuses, lambda: registry.prune(keep=1, days=0)):
        with pytest.raises(StorageUnavailable):
            action()
