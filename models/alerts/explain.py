"""Why a user got no alert for a story: the policy is asked again, as things stood at the story's time."""

from collections.abc import Sequence

import numpy as np

from models.alerts.dispatch import AlertDispatcher, subjects_of
from models.alerts.history import HISTORY_SECONDS, PastAlert
from models.alerts.policy import AlertPolicy, Verdict
from models.engine import Engine
from models.events.keys import key_of
from models.events.types import Article
from models.news.importance.scale import BREAKING, IMPORTANT
from models.ranking.explain import why_not_live
from models.ranking.request import Request
from models.users.facts import FACT, PREFERENCE

_NEEDED = {
    "breaking": f"{BREAKING:g}, on a stock that they hold or watch",
    "important": f"{IMPORTANT:g} on a main holding, and up to {BREAKING:g} on a small or watched one",
}


def why_no_alert(
    engine: Engine,
    policy: AlertPolicy,
    user: tuple[str, bytes],
    history: Sequence[PastAlert],
    article_id: str,
    now: float,
) -> str:
    """In words for an operator. `user` is an id with its profile."""
    user_id, profile = user
    if sent := [past for past in history if past.article == key_of(article_id)]:
        recalled = sent[-1].recalled
        return (
            f"An alert was sent, and recalled: the story was {recalled}."
            if recalled
            else "An alert was sent."
        )
    if not_live := why_not_live(engine.index, engine.controls, article_id):
        return not_live
    article = engine.article(article_id)
    assert article
    if engine.controls.opted_out(user_id):
        return "The user has opted out, and so gets no alerts."
    if not subjects_of(article):
        return "It is about nothing in the master, so nobody is alerted."
    if article.published_at < now - HISTORY_SECONDS:
        return "It is older than the user's stored alerts. The audit trail says whether one was sent."

    written = max(article.published_at, article.updated_at)
    in_time = policy.is_fresh(article.published_at, written)
    moment = written if in_time else article.published_at
    facts = np.frombuffer(profile, FACT)
    later = facts["at"] > moment
    cause = _Decision(engine, policy, user_id, facts[~later].tobytes(), article).cause(history, moment, now)
    limit = f"alerts go out only in a story's first {policy.settings.max_age_minutes:g} minutes"
    if not in_time:
        late = f"This version came {(written - moment) / 60:,.0f} minutes after publication, and {limit}."
        cause = f"{late} Even in time, it would have been held back. {cause}" if cause else late
    elif not cause and policy.is_fresh(article.published_at, now):
        cause = "Nothing holds it back, and none has been sent yet."
    elif not cause:
        cause = f"The policy allowed it at its time. It probably reached the workers late: {limit}."
    changed = (facts["kind"][later] == PREFERENCE).any()
    return cause + " Their preferences have changed since." * bool(changed)


class _Decision:
    """One story and one user, whose profile is as it then stood."""

    def __init__(self, engine: Engine, policy: AlertPolicy, user_id: str, profile: bytes, article: Article):
        self._engine, self._dispatcher, self._article = engine, AlertDispatcher(policy), article
        self._user_id, self._users = user_id, {user_id: profile}
        self._preferences = engine.preferences(user_id, profile)
        self._policy = policy.of_user(self._preferences)

    def cause(self, history: Sequence[PastAlert], written: float, now: float) -> str:
        """Empty if nothing held it back. When it arrived is not kept, so later moments are tried too."""
        last = min(now, self._article.published_at + 60 * self._policy.settings.max_age_minutes - 1)
        later = [moment for moment in (*(past.at for past in history), last) if written < moment <= last]
        for moment in (written, *later):
            before = [past for past in history if past.at <= moment]
            if (verdict := self._verdict(before, moment)) is not Verdict.SEND:
                return self._words(verdict, before, moment)
        return ""

    def _verdict(self, history: Sequence[PastAlert], moment: float) -> Verdict:
        histories = {self._user_id: list(history)}
        verdicts = self._dispatcher.decide(self._engine, self._article, self._users, histories, moment)
        return verdicts[self._user_id]

    def _words(self, verdict: Verdict, history: Sequence[PastAlert], moment: float) -> str:
        settings = self._policy.settings
        match verdict:
            case Verdict.UNRELATED:
                return self._unexposed()
            case Verdict.LEVEL:
                return self._level()
            case Verdict.THREAD:
                return (
                    f"They had been alerted to the same thread, by {self._rival(verdict, history, moment)}."
                )
            case Verdict.REPEAT:
                return f"It adds too little to their alert for {self._rival(verdict, history, moment)}."
            case Verdict.QUIET_HOURS:
                zone = self._preferences.time_zone or "the market's time zone"
                return f"It came in their quiet hours, {settings.quiet_hours} in {zone}."
            case Verdict.CAP:
                return f"They had reached their daily cap of {settings.daily_cap}."
            case _:  # A mute, a language or an entitlement: the filter that keeps it from their feed too.
                return self._engine.why_not(Request(self._users), self._article.id)

    def _unexposed(self) -> str:
        subjects = ", ".join(subject.partition(":")[2] for subject in subjects_of(self._article))
        return f"It is about {subjects}, which they neither held nor watched at the time."

    def _level(self) -> str:
        story, level = self._engine.story(self._article.id), self._policy.level
        assert story
        if level == "off":
            return "Their alerts were off."
        if np.isnan(self._engine.users(self._users).exposures(story.stocks)[0]):
            return self._unexposed()
        return f'Its importance is {story.importance:.2f}. Their level, "{level}", needs {_NEEDED[level]}.'

    def _rival(self, verdict: Verdict, history: Sequence[PastAlert], moment: float) -> str:
        """The oldest alert of the shortest recent history that brings this verdict."""
        starts = reversed(range(len(history)))
        alert = next(history[i].alert for i in starts if self._verdict(history[i:], moment) is verdict)
        return f'{alert.article_id}, "{alert.title}"' if alert else "an earlier story"
