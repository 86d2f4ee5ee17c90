"""The batch worker's Prometheus metrics."""

from collections.abc import Sequence
from functools import partial

from prometheus_client import CollectorRegistry, Counter, Gauge, ProcessCollector

from models.registry.manifest import CHECKS, Manifest


class ArchiveMetrics:
    def __init__(self, registry: CollectorRegistry, name: str, topics: Sequence[str]) -> None:
        counter = partial(Counter, namespace="tickerfeed", subsystem=name, registry=registry)
        gauge = partial(Gauge, namespace="tickerfeed", subsystem=name, registry=registry)

        self.records = counter("records", "Records archived.", ["topic"])
        self.skipped = counter("skipped", "Records that were not Tickerfeed's.", ["topic"])
        self.errors = counter("errors", "Times that Kafka or the disk held up the archiver.")
        self.lag = gauge("lag", "Records waiting to be archived.")
        self.bytes = gauge("bytes", "The size on disk.")
        self.last_success = gauge(
            "last_success_timestamp_seconds", "When the archiver last read Kafka and wrote what came."
        )
        self.last_gap = gauge(
            "last_gap_timestamp_seconds", "When records were last found to be deleted unarchived."
        )
        # A rate or an increase misses the first step of a series that does not start at zero.
        for topic in topics:
            self.records.labels(topic)
            self.skipped.labels(topic)


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        counter = partial(Counter, namespace="tickerfeed", registry=self.registry)
        gauge = partial(Gauge, namespace="tickerfeed", registry=self.registry)

        self.archive = ArchiveMetrics(self.registry, "archive", ("articles", "activity", "overflow", "rules"))
        self.audit = ArchiveMetrics(
            self.registry, "audit", ("recommendations", "served", "alerts", "recalls")
        )
        self.training_runs = counter("training_runs", "Scheduled training runs.", ["outcome"])
        self.training_running = gauge("training_running", "1 during a scheduled training run.")
        self.training_seconds = gauge("training_seconds", "How long the last scheduled run took.")
        self.training_next = gauge("training_next_timestamp_seconds", "When the next run is due.")
        self._training_last_success = gauge(
            "training_last_success_timestamp_seconds", "When a model was last promoted."
        )
        self._gate_refused = gauge("gate_refused", "1 if the newest candidate failed this check.", ["check"])
        self._gate_ndcg = gauge("gate_ndcg", "nDCG@10 on the newest candidate's held-out clicks.", ["model"])

        for outcome in ("promoted", "refused", "failed"):
            self.training_runs.labels(outcome)

    def show_gate(self, manifests: Sequence[Manifest]) -> None:
        """From the registry, so that it outlasts a restart and covers runs started by hand."""
        newest = manifests[-1] if manifests else Manifest()
        for check in CHECKS:
            self._gate_refused.labels(check).set(newest.failed_check == check)
        for model in ("candidate", "live"):
            self._gate_ndcg.labels(model).set(newest.scores.get(model, float("nan")))
        self._training_last_success.set(
            max((each.created_at for each in manifests if each.promoted), default=0)
        )
