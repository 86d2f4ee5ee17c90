"""The batch worker's Prometheus metrics."""

from collections.abc import Sequence
from functools import partial

from prometheus_client import CollectorRegistry, Counter, Gauge, ProcessCollector

from models.registry.manifest import CHECKS, Manifest


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        counter = partial(Counter, namespace="tickerfeed", registry=self.registry)
        gauge = partial(Gauge, namespace="tickerfeed", registry=self.registry)

        self.archive_records = counter("archive_records", "Records archived.", ["topic"])
        self.archive_skipped = counter("archive_skipped", "Records that were not Tickerfeed's.", ["topic"])
        self.archive_errors = counter("archive_errors", "Times that Kafka or the disk held up the archiver.")
        self.archive_lag = gauge("archive_lag", "Records waiting to be archived.")
        self.archive_bytes = gauge("archive_bytes", "The archive's size on disk.")
        self.archive_last_success = gauge(
            "archive_last_success_timestamp_seconds", "When the archiver last read Kafka and wrote what came."
        )
        self.archive_last_gap = gauge(
            "archive_last_gap_timestamp_seconds", "When records were last found to be deleted unarchived."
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

        # A rate or an increase misses the first step of a series that does not start at zero.
        for topic in ("articles", "activity", "overflow", "rules"):
            self.archive_records.labels(topic)
            self.archive_skipped.labels(topic)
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
