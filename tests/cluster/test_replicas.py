"""A cluster of two brokers loses one. Run by `make faults`."""

import re
import signal
from contextlib import ExitStack

import pytest

from streams.kafka.inspection import describe_topics
from streams.kafka.topics import topic_plan
from tests.cluster.events import article_ids, counts, story, trade
from tests.harness import Site
from tickerfeed.stack.kafka import KafkaServer
from tickerfeed.stack.local import LocalStack
from tickerfeed.stack.server import free_port


class SecondBroker(KafkaServer):
    def __init__(self, first, folder):
        super().__init__(folder, free_port())
        self._first = first

    def _write_properties(self):
        text = (self._first.folder / "server.properties").read_text()
        listener = f"PLAINTEXT://{self.address}"
        own = {
            "process.roles": "broker",
            "node.id": 2,
            "listeners": listener,
            "advertised.listeners": listener,
        }
        (self.folder / "server.properties").write_text(text + "".join(f"{k}={v}\n" for k, v in own.items()))

    def _format(self, java):
        cluster_id = re.search("cluster.id=.*", (self._first.folder / "data" / "meta.properties").read_text())
        (self.folder / "data").mkdir()
        (self.folder / "data" / "meta.properties").write_text(f"version=1\nnode.id=2\n{cluster_id[0]}\n")


def test_too_few_in_sync_replicas_show_everywhere_and_lose_nothing(long, running, give_model, tmp_path):
    if not long:
        pytest.skip("needs a second broker: run `make faults`")
    with ExitStack() as exits:
        stack = LocalStack.on_free_ports(tmp_path)
        stack.kafka.properties["broker.session.timeout.ms"] = "4000"
        site = Site(tmp_path, running(stack, exits).kafka.address, stack.redis.url)
        exits.callback(site.stop)
        give_model(site)
        cluster = site.cluster
        cluster.ensure_topics()
        site.send("news", [story("n1", "Nvidia raises its forecast")])
        site.start("worker").ready().wait_until(lambda: site.records("articles"), "the story")
        site.services[0].stop()  # Kafka's own topics are made by now, on the first broker.
        second = SecondBroker(stack.kafka, tmp_path / "second")
        exits.callback(second.stop)
        second.start()
        plan = topic_plan("recommendations", cluster.topics, 2)
        plan["configs"]["min.insync.replicas"] = "2"
        site.env["TICKERFEED_TOPICS__RECOMMENDATIONS"] = "replicated"
        cluster = site.cluster
        with cluster.admin() as admin:
            admin.create_topics({cluster.topic("recommendations"): plan}, wait_for_metadata=True)
            assert describe_topics(admin, cluster)["recommendations"].in_sync == 2
        worker = site.start("worker").ready()
        site.send("trades", [trade("before", "NVDA")])
        worker.wait_until(lambda: site.feeds().get("before"), "a feed")

        second.process.send_signal(signal.SIGKILL)
        worker.wait_until(lambda: "1 in-sync replica(s) and needs 2" in worker.log, "the log")
        assert worker.metric("topic_writable", topic="recommendations") == 0
        assert worker.metric("topic_writable", topic="activity") == 1
        users = [f"during-{number}" for number in range(50)]
        site.send("trades", [trade(user, "NVDA") for user in users * 4])
        worker.wait_until(
            lambda: "a write to" in worker.log and "kafka" in worker.get("/readyz")[1], "/readyz"
        )
        report = site.run("doctor", status=1).stdout
        assert "1 broker(s) at" in report and "1 more broker(s) are down" in report
        assert re.search(r"FAILED .*replicated has 1 in-sync", report)

        second.stop()
        second.start()
        worker.ready().wait_until(lambda: site.feeds().keys() >= set(users), "the feeds")
        worker.wait_until(
            lambda: [counts(worker, user) for user in users] == [(4, 0)] * 50, "each trade once"
        )
        assert all(article_ids(feed) == ["n1"] for feed in site.feeds().values())
        worker.wait_until(lambda: worker.metric("topic_writable", topic="recommendations"), "the metric")
