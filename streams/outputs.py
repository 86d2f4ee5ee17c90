"""The record type of each topic that carries something to users."""

from models.alerts.messages import Alert, Recall
from streams.feeds.encoding import Feed

OUTPUT_TYPES: dict[str, type] = {"recommendations": Feed, "alerts": Alert, "recalls": Recall}
