"""What became of the alerts that were due, beside the totals that the worker's other metrics have."""

from collections import Counter as Tally
from collections.abc import Iterable

from prometheus_client import REGISTRY, Counter, Gauge

from models.alerts.policy import Verdict
from streams.runtime.metrics import ALERTS_CAPPED, ArrayHistogram

RECALLS = Counter("tickerfeed_recalls", "Recalls published.")
ALERT_BACKLOG = Gauge("tickerfeed_alert_backlog", "Stories whose alerts are still to be sent.")
STORY_TO_ALERT = ArrayHistogram(
    "tickerfeed_story_to_alert_seconds",
    "From a story's last update until the brokers have its alert.",
    (0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0, 60.0, 300.0),
)
REGISTRY.register(STORY_TO_ALERT)

_ALERTS_HELD = Counter("tickerfeed_alerts_held", "Alerts held back from an exposed user.", ["cause"])
_HELD = {
    verdict: _ALERTS_HELD.labels(verdict.value)
    for verdict in Verdict
    if verdict not in (Verdict.SEND, Verdict.UNRELATED, Verdict.AGE, Verdict.SENT)
}


def count_held(verdicts: Iterable[Verdict]) -> None:
    counts = Tally(verdicts)
    ALERTS_CAPPED.inc(counts[Verdict.CAP])
    for verdict, counter in _HELD.items():
        counter.inc(counts[verdict])
