"""A floor under the default ranker, on a log in which the causes of each click are known."""

import random

from batch.evaluation.replaying import replay_clicks
from models.events.types import Click, Log, Trade
from models.ranking.settings import FeedSettings
from tests.models.planted import NOON, SYMBOLS, article, model, trained


def planted_log():
    """Users read recent news on their holding or its industry, above all if it has one made-up word."""
    rng = random.Random(0)
    held = {f"u{i}": rng.choice(SYMBOLS) for i in range(300)}
    trades = [Trade(user, symbol, "buy", NOON - 1, user) for user, symbol in held.items()]
    articles, clicks, read = [], [], set()
    for i in range(1000):
        one = article(f"n{i}", rng.choice(SYMBOLS), at=NOON + 600 * i)
        word = "zorp" if rng.random() < 0.1 else "blip"
        articles.append(article(one.id, *one.entities, at=one.published_at, title=f"{word} {one.title}"))
        user = rng.choice(list(held))
        unread = [other for other in articles[-200:] if (user, other.id) not in read]
        choice = rng.choices(unread, [_odds(other, held[user], one.published_at) for other in unread])[0]
        read.add((user, choice.id))
        clicks.append(Click(user, choice.id, one.published_at + 60, str(i)))
    return Log(articles, trades, clicks)


def _odds(story, holding, now):
    symbol = next(iter(story.entities)).removeprefix("stock:")
    relevance = 60 if symbol == holding else 10 if symbol[:-1] == holding[:-1] else 1
    return relevance * (20 if "zorp" in story.title else 1) / (1 + (now - story.published_at) / 20_000)


def test_the_trained_ranker_beats_its_priors_and_the_baselines():
    log = planted_log()
    start = log.clicks[700].at
    fitted = trained(log.before(start))

    def ndcg(using, ranker="default"):
        return replay_clicks(using, FeedSettings(ranker=ranker), log, start).outcomes.gains.mean()

    learned, others = (
        ndcg(fitted),
        [ndcg(model()), *(ndcg(fitted, name) for name in ("holdings", "trending", "innr"))],
    )
    assert learned > 0.33
    assert learned > max(others) + 0.1
