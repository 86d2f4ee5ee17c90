"""Which stories send alerts and when, and what an alert says.

Once per story and the daily cap need memory that outlives a worker, so the speed layer enforces those.
"""

from datetime import datetime
from zoneinfo import ZoneInfo

import msgspec
from xxhash import xxh3_128_hexdigest

from models.alerts.settings import AlertSettings
from models.events.times import rfc3339
from models.events.types import SUBJECT_SALIENCE, Article
from models.ranking.feeds import LONGEST_TITLE
from models.ranking.reasons.wording import Reason

LONGEST_URL = 2000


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


class AlertPolicy:
    def __init__(self, settings: AlertSettings, time_zone: str) -> None:
        self._settings = settings
        self._zone = ZoneInfo(time_zone)
        self._quiet = settings.quiet_span()

    def is_due(self, article: Article, now: float) -> bool:
        """Fresh, about something that the graph knows, and outside quiet hours. Nothing is held for later."""
        return (
            self._settings.daily_cap > 0
            and now - article.published_at < 60 * self._settings.max_age_minutes
            and any(salience >= SUBJECT_SALIENCE for salience in article.entities.values())
            and not self._is_quiet(now)
        )

    def day(self, now: float) -> int:
        """The day that an alert counts against."""
        return datetime.fromtimestamp(now, self._zone).toordinal()

    def _is_quiet(self, now: float) -> bool:
        if self._quiet is None:
            return False
        start, end = self._quiet
        clock = datetime.fromtimestamp(now, self._zone).time()
        return start <= clock < end if start < end else not end <= clock < start


def alert_id(user_id: str, article_id: str) -> str:
    """The same on any worker and under any model, so a consumer can drop a redelivery."""
    return xxh3_128_hexdigest(msgspec.json.encode((user_id, article_id)))


def encode_alert(user_id: str, article: Article, reason: Reason, model: str) -> bytes:
    id_, published_at = alert_id(user_id, article.id), rfc3339(article.published_at)
    title, url = article.title[:LONGEST_TITLE], article.url if len(article.url) <= LONGEST_URL else ""
    return msgspec.json.encode(Alert(id_, user_id, article.id, title, reason, published_at, url, model))
