import pytest
from kafka.admin import ConfigResource

from models.errors import InputError
from streams.kafka.cluster import Cluster
from streams.kafka.inspection import describe_topics
from streams.kafka.settings import ROLES, KafkaSettings, TopicSettings
from streams.kafka.topics import MAX_INPUT_BYTES, MAX_OUTPUT_BYTES, topic_plan
from tests.harness import wait_until
from tickerfeed.stack.server import free_port


@pytest.mark.parametrize(
    ("brokers", "replicas", "in_sync"), [(1, 1, "1"), (2, 2, "1"), (3, 3, "2"), (9, 3, "2")]
)
def test_replication_follows_the_brokers_and_survives_losing_one(brokers, replicas, in_sync):
    plan = topic_plan("activity", TopicSettings(), brokers)
    assert (plan["replication_factor"], plan["configs"]["min.insync.replicas"]) == (replicas, in_sync)


def test_the_largest_input_fits_in_a_dead_letter():
    assert 512 << 10 < MAX_INPUT_BYTES < MAX_OUTPUT_BYTES * 3 / 4


def test_missing_topics_are_made_and_existing_ones_left_alone(site):
    cluster = site.cluster
    with cluster.admin() as admin:
        admin.create_topics({cluster.topic("news"): {"num_partitions": 2}}, wait_for_metadata=True)
        assert set(cluster.ensure_topics()) == {cluster.topic(role) for role in ROLES if role != "news"}
        assert cluster.ensure_topics() == []
        assert len(admin.describe_topics([cluster.topic("news")])[0]["partitions"]) == 2
        configs = admin.describe_configs([ConfigResource("topic", cluster.topic(role)) for role in ROLES])[
            "topic"
        ]
    policies = {role: configs[cluster.topic(role)].get("cleanup.policy", {}).get("value") for role in ROLES}
    assert {role for role, policy in policies.items() if policy == "compact"} == {"recommendations", "rules"}
    assert policies["news"] is None


def test_a_topic_that_is_made_again_has_a_new_id(site):
    cluster = site.cluster
    cluster.ensure_topics()
    before = cluster.topic_ids()
    with cluster.admin() as admin:
        admin.delete_topics([cluster.topic("clicks")])
        wait_until(lambda: cluster.topic("clicks") not in admin.list_topics())
    cluster.ensure_topics()
    assert [name for name, id in cluster.topic_ids().items() if id != before[name]] == [
        cluster.topic("clicks")
    ]


def test_an_unreachable_broker_is_named():
    cluster = Cluster(f"127.0.0.1:{free_port()}", settings=KafkaSettings(connect_seconds=0.2))
    with pytest.raises(ConnectionError, match=f"{cluster.servers} .*nothing listens"):
        cluster.ensure_topics()


def test_settings_that_the_brokers_refuse_are_left_to_their_defaults(site, monkeypatch, caplog):
    """As on a managed service: it will have neither this limit on records nor this many replicas."""
    monkeypatch.setattr("streams.kafka.topics.MAX_OUTPUT_BYTES", -5)
    monkeypatch.setattr("streams.kafka.cluster.count_brokers", lambda admin: (3, 0))
    cluster = site.cluster
    assert len(cluster.ensure_topics()) == len(ROLES)
    with cluster.admin() as admin:
        rules = describe_topics(admin, cluster)["rules"]
    assert (rules.replicas, rules.write_fault, rules.configs["cleanup.policy"]) == (1, None, "compact")
    assert rules.configs["max.compaction.lag.ms"] == "86400000"
    assert "max.message.bytes" in caplog.text


def test_a_topic_is_not_made_without_its_cleanup_policy(site, monkeypatch):
    monkeypatch.setattr("streams.kafka.topics.cleanup_configs", lambda *_: {"cleanup.policy": "refused"})
    with pytest.raises(InputError, match=r"rules .*cleanup.policy=refused"):
        site.cluster.ensure_topics(["rules"])
