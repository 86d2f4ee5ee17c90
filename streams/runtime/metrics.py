"""The worker's Prometheus metrics. They are updated once a batch, and no label comes from an event."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike
from prometheus_client import REGISTRY, Counter, Gauge, Histogram
from prometheus_client.core import HistogramMetricFamily
from prometheus_client.registry import Collector


class ArrayHistogram(Collector):
    """A histogram that takes a whole batch's values in one call."""

    def __init__(self, name: str, documentation: str, bounds: Sequence[float]) -> None:
        self._name, self._documentation = name, documentation
        self._bounds = np.array(bounds)
        self._counts = np.zeros(len(bounds) + 1, np.int64)
        self._sum = 0.0

    def observe(self, values: ArrayLike) -> None:
        self._counts += np.bincount(self._bounds.searchsorted(values), minlength=len(self._counts))
        self._sum += float(np.sum(values))

    def collect(self) -> Iterator[HistogramMetricFamily]:
        labels = [*map(str, self._bounds.tolist()), "+Inf"]
        buckets = list(zip(labels, self._counts.cumsum().tolist(), strict=True))
        yield HistogramMetricFamily(self._name, self._documentation, buckets=buckets, sum_value=self._sum)


EVENTS = Counter("tickerfeed_events", "Records read from an input topic.", ["topic"])
DEAD_LETTERS = Counter("tickerfeed_dead_letters", "Records refused.", ["topic"])
DUPLICATES = Counter("tickerfeed_duplicates", "Trades and clicks that had been counted already.")
ARTICLES = Counter("tickerfeed_articles", "Stories that went through the linker.")
ARTICLES_LINKED = Counter("tickerfeed_articles_linked", "Stories in which it found an entity.")
UNKNOWN_SYMBOLS = Counter("tickerfeed_unknown_symbols", "Trades in a symbol that the graph lacks.")
FEEDS = Counter("tickerfeed_feeds", "Feeds published.", ["cause"])
ALERTS = Counter("tickerfeed_alerts", "Alerts published.")
ALERTS_CAPPED = Counter("tickerfeed_alerts_capped", "Alerts held back by the daily cap.")
RERANK_SKIPS = Counter("tickerfeed_rerank_skips", "Feeds that went without the reranker, to keep up.")
MODEL_SWAPS = Counter("tickerfeed_model_swaps", "Models swapped in while running.")
MODELS_REFUSED = Counter("tickerfeed_models_refused", "Published models that could not be loaded.")
OUTAGES = Counter("tickerfeed_outages", "Times that a server stopped answering.", ["service"])
RULES_RESTORED = Counter("tickerfeed_rules_restored", "Rules sent to `rules` again after it lost them.")

TOPIC_WRITABLE = Gauge("tickerfeed_topic_writable", "0 while it is missing or short of replicas.", ["topic"])
LAST_GAP = Gauge(
    "tickerfeed_last_gap_timestamp_seconds", "When records were last found to be deleted unread.", ["topic"]
)
MODEL_FOLDER_READABLE = Gauge("tickerfeed_model_folder_readable", "0 while it is stalled, stale or empty.")
STATE_LOST = Gauge("tickerfeed_state_lost_timestamp_seconds", "When Redis was last found to have lost data.")
STATE_REPAIRING = Gauge("tickerfeed_state_repairing", "1 while the worker waits for Redis to be repaired.")

READY = Gauge("tickerfeed_ready", "1 while /readyz answers 200.")
LAG = Gauge("tickerfeed_lag", "Records not yet handled, on this worker's partitions.", ["topic"])
NEWS_AGE = Gauge("tickerfeed_news_age_seconds", "Since the newest story was published.")
MODEL_INFO = Gauge("tickerfeed_model_info", "The model being served.", ["version"])
MODEL_AGE = Gauge("tickerfeed_model_age_seconds", "Since that model was published.")
WINDOW_ARTICLES = Gauge("tickerfeed_window_articles", "Stories in the window.")
ACTIVE_USERS = Gauge("tickerfeed_active_users", "This worker's users whose feeds follow new stories.")
REFRESH_BACKLOG = Gauge("tickerfeed_refresh_backlog", "Feeds still to be checked against new stories.")

BATCH_EVENTS = Histogram(
    "tickerfeed_batch_events", "Events in a batch of the feed agent.", buckets=(1, 3, 10, 30, 100, 300, 1000)
)
EVENT_TO_FEED = ArrayHistogram(
    "tickerfeed_event_to_feed_seconds",
    "From a trade's or click's Kafka timestamp until the brokers have its feed.",
    (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 300.0),
)
REGISTRY.register(EVENT_TO_FEED)

# A series that first appears at 1 shows no increase, so each starts at 0.
for cause in ("activity", "refresh"):
    FEEDS.labels(cause)
