"""From a story to its alerts, with no servers: find its audience, ask the policy, word what is sent."""

from collections.abc import Mapping

import numpy as np

from models.alerts.audience import Audience
from models.alerts.history import PastAlert
from models.alerts.messages import Alert, alert_id
from models.alerts.policy import UNEXPOSED, AlertPolicy, StoryFacts, Verdict, level_of
from models.engine import Engine, Story
from models.events.keys import key_of
from models.events.times import rfc3339
from models.events.types import SUBJECT_SALIENCE, Article
from models.news.importance.scale import IMPORTANT
from models.ranking.feeds import LONGEST_TITLE, shown_url

MAIN_POSITION = 0.1  # From this share of a user's largest position, one counts in full.


class AlertDispatcher:
    def __init__(self, policy: AlertPolicy) -> None:
        self.policy = policy
        self.audience = Audience()
        self._indexed_model: str | None = None

    @property
    def needs_vectors(self) -> bool:
        """Only the level "all" alerts users to what is merely close to their interests."""
        return self.policy.allows("all")

    def index_version(self, engine: Engine) -> tuple[object, ...]:
        """When this changes, every user has to be indexed again."""
        renames = engine.renames_version()  # After one, a model decides which symbol stands for a stock.
        return engine.model.version if self.needs_vectors or any(renames) else None, renames

    def index(self, engine: Engine, profiles: Mapping[str, bytes]) -> None:
        """Brings these users up to date in the audience. An empty profile removes its user."""
        self.audience.remove(user_id for user_id, profile in profiles.items() if not profile)
        known = {user_id: profile for user_id, profile in profiles.items() if profile}
        starts, positions, _, _ = engine.histories(list(known.values()))
        followed = np.flatnonzero(positions["held"] | positions["watched"])
        starts = np.searchsorted(followed, starts).astype(np.int32)
        symbols = np.where(positions["underlying"], positions["underlying"], positions["key"])
        self.audience.put_holdings(list(known), starts, symbols[followed])
        if self.needs_vectors and known:
            self._follow_model(engine)
            self.audience.put_vectors(list(known), engine.users(known).vectors)

    def due_importance(self, engine: Engine, article: Article, now: float) -> float | None:
        """The story's importance, or None if it can be worth an alert to nobody."""
        if not self.policy.is_fresh(article.published_at, now) or not subjects_of(article):
            return None
        if (story := engine.story(article.id)) is None:
            return None
        return story.importance if story.importance >= IMPORTANT or self.needs_vectors else None

    def candidates(self, engine: Engine, article: Article, since: int = 0) -> list[str]:
        """The users to `decide` on. With `since`, only those indexed after that revision of the audience."""
        if (story := engine.story(article.id)) is None:
            return []
        self._follow_model(engine)
        return self.audience.match(story.symbols, story.vector, self.policy.settings.min_cosine, since)

    def decide(
        self,
        engine: Engine,
        article: Article,
        profiles: Mapping[str, bytes],
        histories: Mapping[str, list[PastAlert]],
        now: float,
    ) -> dict[str, Verdict]:
        """Each user's verdict, unless the story may not be shown. An alert to send joins their history."""
        if not profiles or (story := engine.story(article.id)) is None:
            return {}
        facts = StoryFacts(
            key_of(article.id),
            key_of(story.thread),
            article.published_at,
            story.importance,
            article.event,
            subjects_of(article),
            article.title,
        )
        levels = {
            user_id: level_of(facts.importance, exposure)
            for user_id, exposure in self._exposures(engine, story, profiles).items()
        }
        verdicts = dict.fromkeys(profiles, Verdict.UNRELATED) | {
            user_id: self.policy.verdict(facts, level, histories[user_id], now)
            for user_id, level in levels.items()
        }
        if granted := [user_id for user_id, verdict in verdicts.items() if verdict is Verdict.SEND]:
            reasons = engine.reasons({user_id: profiles[user_id] for user_id in granted}, article.id)
            url, published_at = shown_url(article), rfc3339(article.published_at)
            for user_id, reason in zip(granted, reasons, strict=True):
                history = histories[user_id]
                alert = Alert(
                    id=alert_id(user_id, article.id, sum(past.article == facts.article for past in history)),
                    user_id=user_id,
                    article_id=article.id,
                    title=article.title[:LONGEST_TITLE],
                    reason=reason,
                    published_at=published_at,
                    url=url,
                    model=engine.model.version,
                    importance=round(facts.importance, 3),
                    level=levels[user_id],
                    thread=story.thread,
                )
                history.append(
                    PastAlert(
                        now,
                        facts.article,
                        facts.thread,
                        alert,
                        facts.subjects,
                        facts.event,
                        article.updated_at,
                    )
                )
        return verdicts

    def _exposures(self, engine: Engine, story: Story, profiles: Mapping[str, bytes]) -> dict[str, float]:
        """Of the users whom the story concerns."""
        users = engine.users(profiles)
        exposures = np.nan_to_num(np.minimum(users.exposures(story.stocks) / MAIN_POSITION, 1), nan=UNEXPOSED)
        concerned = (exposures != UNEXPOSED) | (
            users.vectors @ story.vector >= self.policy.settings.min_cosine
        )
        return {
            user_id: exposure
            for user_id, exposure, kept in zip(profiles, exposures.tolist(), concerned, strict=True)
            if kept
        }

    def _follow_model(self, engine: Engine) -> None:
        if self._indexed_model != engine.model.version:
            self._indexed_model = engine.model.version
            self.audience.drop_vectors()


def subjects_of(article: Article) -> tuple[str, ...]:
    """The stocks that a story is about or, if there are none, its other subjects."""
    about = (entity for entity, salience in article.entities.items() if salience >= SUBJECT_SALIENCE)
    return tuple(article.subjects or about)
