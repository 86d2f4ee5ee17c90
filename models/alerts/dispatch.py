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
from models.ranking.preference_filters import EntitlementFilter, LanguageFilter, MuteFilter
from models.ranking.request import Context, Filter, Request
from models.ranking.row_sets import empty_row_sets, users_with_row
from models.ranking.users import UserBatch

MAIN_POSITION = 0.1  # From this share of a user's largest position, one counts in full.
_FILTERS: dict[Verdict, Filter] = {
    Verdict.ENTITLEMENT: EntitlementFilter(),
    Verdict.MUTED: MuteFilter(),
    Verdict.LANGUAGE: LanguageFilter(),
}


class AlertDispatcher:
    def __init__(self, policy: AlertPolicy) -> None:
        self.policy = policy
        # Only users at the level "all" hear of a minor story, or of one that is merely close to their
        # interests. They are indexed apart, so that nobody else needs a vector or is read for such a story.
        self.audience, self.audience_of_all = Audience(), Audience()
        self._indexed_model: str | None = None

    @property
    def revision(self) -> int:
        """Rises whenever users are indexed."""
        return max(self.audience.revision, self.audience_of_all.revision)

    def index_version(self, engine: Engine) -> tuple[object, ...]:
        """When this changes, every user has to be indexed again. After any swap, `audience_of_all` has."""
        renames = engine.renames_version()  # After one, a model decides which symbol stands for a stock.
        return engine.model.version if any(renames) else None, renames

    def index(self, engine: Engine, profiles: Mapping[str, bytes]) -> None:
        """Brings these users up to date in the audience. An empty profile removes its user."""
        known = {user_id: profile for user_id, profile in profiles.items() if profile}
        wants_all = dict.fromkeys(known, self.policy.allows("all"))
        if chosen := engine.feedback(list(known.values())).preferences:
            user_ids = list(known)
            wants_all |= {user_ids[i]: self.policy.of_user(own).allows("all") for i, own in chosen.items()}
        of_all = {user_id: known.pop(user_id) for user_id, wanted in wants_all.items() if wanted}
        for audience, theirs in ((self.audience, known), (self.audience_of_all, of_all)):
            if len(audience) and len(theirs) < len(profiles):
                audience.remove(user_id for user_id in profiles if user_id not in theirs)
            if theirs:
                audience.revision = self.revision
                _put_holdings(audience, engine, theirs)
        if of_all:
            self._follow_model(engine)
            self.audience_of_all.put_vectors(list(of_all), engine.users(of_all).vectors)

    def due_importance(self, engine: Engine, article: Article, now: float) -> float | None:
        """The story's importance, or None if it can be worth an alert to nobody."""
        if not self.policy.is_fresh(article.published_at, now) or not subjects_of(article):
            return None
        return story.importance if (story := engine.story(article.id)) else None

    def candidates(self, engine: Engine, article: Article, since: int = 0) -> list[str]:
        """The users to `decide` on. With `since`, only those indexed after that `revision`."""
        if (story := engine.story(article.id)) is None:
            return []
        self._follow_model(engine)
        audiences = [self.audience] * (story.importance >= IMPORTANT) + [self.audience_of_all]
        query = story.symbols, story.vector, self.policy.settings.min_cosine, since
        return [user_id for audience in audiences if len(audience) for user_id in audience.match(*query)]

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
            article.updated_at,
        )
        _, context = engine.prepare(Request(profiles))
        exposures, barred = self._exposures(context.users, story), _barred(context, article)
        preferences, own = context.users.feedback.preferences, _own_subjects(engine, context.users, story)
        verdicts, levels = dict.fromkeys(profiles, Verdict.UNRELATED), {}
        for place, exposure in exposures.items():
            user_id = context.users.user_ids[place]
            policy = self.policy.of_user(preferences[place]) if place in preferences else self.policy
            level = levels[user_id] = level_of(facts.importance, exposure)
            theirs = facts._replace(subjects=own[place]) if place in own else facts
            verdicts[user_id] = barred.get(place) or policy.verdict(theirs, level, histories[user_id], now)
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

    def _exposures(self, users: UserBatch, story: Story) -> dict[int, float]:
        """Of the users whom the story concerns, by their place in the batch."""
        exposures = np.nan_to_num(np.minimum(users.exposures(story.stocks) / MAIN_POSITION, 1), nan=UNEXPOSED)
        concerned = (exposures != UNEXPOSED) | (
            users.vectors @ story.vector >= self.policy.settings.min_cosine
        )
        return dict(zip(np.flatnonzero(concerned).tolist(), exposures[concerned].tolist(), strict=True))

    def _follow_model(self, engine: Engine) -> None:
        if self._indexed_model != engine.model.version:
            self._indexed_model = engine.model.version
            self.audience_of_all.drop_vectors()


def _put_holdings(audience: Audience, engine: Engine, profiles: Mapping[str, bytes]) -> None:
    starts, positions, _, _ = engine.histories(list(profiles.values()))
    followed = np.flatnonzero(positions["held"] | positions["watched"])
    starts = np.searchsorted(followed, starts).astype(np.int32)
    symbols = np.where(positions["underlying"], positions["underlying"], positions["key"])
    audience.put_holdings(list(profiles), starts, symbols[followed])


def _own_subjects(engine: Engine, users: UserBatch, story: Story) -> dict[int, tuple[str, ...]]:
    """For a story on several stocks, those that each user holds or watches, by place in the batch."""
    own: dict[int, tuple[str, ...]] = {}
    for stock in story.stocks[:, None] if len(story.stocks) > 1 else ():
        for place in np.flatnonzero(~np.isnan(users.exposures(stock))).tolist():
            own[place] = (*own.get(place, ()), engine.model.graph.ids[stock[0]])
    return own


def _barred(context: Context, article: Article) -> dict[int, Verdict]:
    """By place in the batch, for the users whose feed could not have the story either."""
    if not (article.entitlement or context.users.feedback.preferences):
        return {}
    index, barred = context.window.index, dict[int, Verdict]()
    row, excluded = index.find(article.id), empty_row_sets(len(context.users), index)
    for verdict, stage in _FILTERS.items():
        stage.exclude(context, excluded)
        barred = dict.fromkeys(users_with_row(excluded, row), verdict) | barred
    return barred


def subjects_of(article: Article) -> tuple[str, ...]:
    """The stocks that a story is about or, if there are none, its other subjects."""
    about = (entity for entity, salience in article.entities.items() if salience >= SUBJECT_SALIENCE)
    return tuple(article.subjects or about)
