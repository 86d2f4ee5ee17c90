"""This process's metrics, as running totals. The page makes rates of them."""

import time

from prometheus_client.registry import Collector

from streams.runtime import metrics


def pulse() -> dict[str, object]:
    (latency,) = metrics.EVENT_TO_FEED.collect()
    buckets = [sample for sample in latency.samples if sample.name.endswith("_bucket")]
    return {
        "at": time.time(),
        "events": _total(metrics.EVENTS),
        "feeds": _total(metrics.FEEDS),
        "alerts": _total(metrics.ALERTS),
        "dead_letters": _total(metrics.DEAD_LETTERS),
        "lag": _total(metrics.LAG),
        # The last bucket has no bound.
        "latency_bounds": [float(bucket.labels["le"]) for bucket in buckets[:-1]],
        "latency_counts": [bucket.value for bucket in buckets],
    }


def _total(metric: Collector) -> float:
    samples = (sample for family in metric.collect() for sample in family.samples)
    return sum(sample.value for sample in samples if not sample.name.endswith("_created"))
