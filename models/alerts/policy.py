"""Whether a story is worth an alert to one user, and if not, why. Workers and `replay` both ask here."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from models.alerts.history import PastAlert
from models.alerts.messages import AlertLevel
from models.alerts.repeats import NewStory, repeats
from models.alerts.settings import AlertSettings, Level
from models.news.importance.scale import BREAKING, IMPORTANT
from models.users.preferences import Preferences

UNEXPOSED = -1.0  # The exposure of a user who neither holds nor watches anything that a story is about.
BREAKING_OVER_CAP = 10  # So that a wire gone wrong cannot buzz a phone without end.
LATE_REPLACEMENTS = 2  # Of one story. A live blog changes its headline all day.

_STRICTNESS: dict[Level, int] = {"all": 0, "important": 1, "breaking": 2, "off": 3}


class Verdict(StrEnum):
    """To send, or the cause of holding back."""

    SEND = "send"
    UNRELATED = "unrelated"
    AGE = "age"
    ENTITLEMENT = "entitlement"
    MUTED = "muted"
    LANGUAGE = "language"
    LEVEL = "level"
    SENT = "sent"
    THREAD = "thread"
    REPEAT = "repeat"
    QUIET_HOURS = "quiet_hours"
    CAP = "cap"


class StoryFacts(NamedTuple):
    """What the policy needs to know of a story."""

    article: int  # This and `thread` are keys.
    thread: int
    published_at: float
    importance: float
    event: str
    subjects: tuple[str, ...]  # Of several stocks, those that the user is exposed to.
    title: str
    updated_at: float = 0.0


def level_of(importance: float, exposure: float) -> AlertLevel:
    """The strictest level that lets a story through.

    `exposure` is from 0, for a watched stock or a token position, to 1 for a main holding. The smaller it
    is, the more a story must matter, until only breaking news will do.
    """
    if exposure == UNEXPOSED:
        return "all"
    if importance >= BREAKING:
        return "breaking"
    return "important" if importance >= BREAKING - (BREAKING - IMPORTANT) * exposure - 1e-9 else "all"


class AlertPolicy:
    def __init__(self, settings: AlertSettings, time_zone: str) -> None:
        self.settings = settings
        self.level: Level = settings.level if settings.daily_cap else "off"
        self._zone = ZoneInfo(time_zone)
        self._quiet = settings.quiet_span()
        self._own_policy = lru_cache(4096)(self._with)

    def of_user(self, preferences: Preferences) -> "AlertPolicy":
        """With the user's own level, cap, quiet hours and time zone, where they have set any."""
        own = preferences.alerts, preferences.daily_cap, preferences.quiet_hours, preferences.time_zone
        return self._own_policy(*own)

    def _with(
        self, level: Level | None, cap: int | None, quiet: str | None, zone: str | None
    ) -> "AlertPolicy":
        own: dict[str, Any] = {"level": level, "daily_cap": cap, "quiet_hours": quiet}
        settings = replace(self.settings, **{name: value for name, value in own.items() if value is not None})
        return AlertPolicy(settings, zone or self._zone.key)

    def is_fresh(self, published_at: float, now: float) -> bool:
        return now - published_at < 60 * self.settings.max_age_minutes

    def allows(self, level: Level) -> bool:
        return _STRICTNESS[level] >= _STRICTNESS[self.level]

    def verdict(self, story: StoryFacts, level: Level, history: Sequence[PastAlert], now: float) -> Verdict:
        """`level` is `level_of` the story for this user. Nothing that is held back is sent later."""
        if not (self.is_fresh(story.published_at, now) or self._replaces(story, history, now)):
            return Verdict.AGE
        if not self.allows(level):
            return Verdict.LEVEL
        # A recalled alert counts for nothing, so that it cannot block its replacement.
        standing = [past for past in history if not past.recalled]
        if any(past.article == story.article for past in standing):
            return Verdict.SENT
        if any(past.thread == story.thread for past in standing):
            return Verdict.THREAD
        if self.level != "all" and _repeats(story, level, standing, now):
            return Verdict.REPEAT
        if self._is_quiet(now):
            return Verdict.QUIET_HOURS
        return Verdict.CAP if self._is_capped(level, standing, now) else Verdict.SEND

    def _replaces(self, story: StoryFacts, history: Sequence[PastAlert], now: float) -> bool:
        """Whoever was told the wrong thing is told the right one, however late the correction comes."""
        causes = [past.recalled for past in history if past.article == story.article]
        return (
            causes[-1:] == ["corrected"]
            and len(causes) <= LATE_REPLACEMENTS
            and self.is_fresh(story.updated_at, now)
        )

    def _is_quiet(self, now: float) -> bool:
        if self._quiet is None:
            return False
        start, end = self._quiet
        clock = datetime.fromtimestamp(now, self._zone).time()
        return start <= clock < end if start < end else not end <= clock < start

    def _is_capped(self, level: Level, standing: Sequence[PastAlert], now: float) -> bool:
        cap = self.settings.daily_cap + (BREAKING_OVER_CAP if level == "breaking" else 0)
        if len(standing) < cap:
            return False
        midnight = datetime.fromtimestamp(now, self._zone).replace(hour=0, minute=0, second=0, microsecond=0)
        return sum(past.at >= midnight.timestamp() for past in standing) >= cap


def _repeats(story: StoryFacts, level: Level, standing: Sequence[PastAlert], now: float) -> bool:
    new = NewStory(story.title, story.event, level == "breaking")

    def is_covered(subject: str) -> bool:
        # The latest of each kind, since a halt is news again once trading has resumed.
        latest = {past.event: past for past in standing if subject in past.subjects}
        return any(repeats(new, past, now) for past in latest.values())

    return bool(story.subjects) and all(map(is_covered, story.subjects))
