"""The records of the `alerts` and `recalls` topics."""

from typing import Literal

import msgspec
from xxhash import xxh3_128_hexdigest

from models.ranking.reasons.wording import Reason

AlertLevel = Literal["breaking", "important", "all"]
RecallCause = Literal["retracted", "corrected", "restricted"]


class Alert(msgspec.Struct, frozen=True, gc=False):
    """A record of the `alerts` topic."""

    id: str
    user_id: str
    article_id: str
    title: str
    reason: Reason
    published_at: str
    url: str  # Empty if the story has none, or one too long to be real.
    model: str
    importance: float
    level: AlertLevel  # The strictest level that lets this alert through.
    thread: str


class Recall(msgspec.Struct, frozen=True, gc=False):
    """A record of the `recalls` topic: an alert that should be taken off the user's screen."""

    alert_id: str
    user_id: str
    article_id: str
    cause: RecallCause


def alert_id(user_id: str, article_id: str, recalled: int = 0) -> str:
    """The same on any worker and under any model, so that a consumer can drop a redelivery.

    `recalled` counts the user's recalled alerts for this article: their replacement is no redelivery.
    """
    parts = (user_id, article_id, recalled) if recalled else (user_id, article_id)
    return xxh3_128_hexdigest(msgspec.json.encode(parts))
