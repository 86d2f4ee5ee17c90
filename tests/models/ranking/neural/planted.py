"""Small markets where each reader follows one group of stories, and only one clue tells the groups apart."""

from random import Random

import numpy as np

from models.events.types import Article, Click, Log, Trade
from models.graph.core import CoreGraph
from models.graph.master import Master, Security
from models.ranking.scoring.neural.inputs import RerankRequest
from models.ranking.scoring.neural.settings import NeuralSettings
from models.ranking.scoring.neural.training import train_scorer, training_impressions
from models.ranking.settings import FeedSettings

GROUPS, STOCKS = 4, 16
FEED = FeedSettings(window_hours=6)
GRAPH = CoreGraph.build(
    Master(
        [
            Security(
                f"{'ABCD'[group]}X{chr(65 + place)}", f"firm{group}x{place}", industry=(f"trade{group}",)
            )
            for group in range(GROUPS)
            for place in range(STOCKS)
        ]
    )
)


def stock(group, place):
    return f"stock:{'ABCD'[group]}X{chr(65 + place)}"


def jargon(random, group, count):
    """Words that only this group uses: English for half of the groups, Chinese for the rest."""
    if group % 2:
        return "".join(chr(0x4E00 + 10 * group + random.randrange(10)) for _ in range(count))
    return " ".join(f"term{group}x{random.randrange(10)}" for _ in range(count))


def filler(random):
    return " ".join(random.sample(["shares", "rise", "fall", "today", "after", "report", "new", "plan"], 3))


def every_clue(random, group):
    entities = {stock(group, random.randrange(STOCKS)): 1.0}
    return {"title": f"{filler(random)} {jargon(random, group, 3)}", "entities": entities}


def planted_log(story, users=96, articles=400, traders=0):
    """Reader n follows group n % GROUPS. A trader buys a stock and later reads one story about it."""
    random = Random(0)
    groups = [random.randrange(GROUPS) for _ in range(articles)]
    news = [Article(f"n{n}", 600.0 * n, **story(random, group)) for n, group in enumerate(groups)]
    reads = [
        (f"reader-{user}", article)
        for article, group in zip(news, groups, strict=True)
        for user in random.sample(range(group, users, GROUPS), 2)
    ]
    bought = [(f"trader-{article.id}", article) for article in random.sample(news, traders)]
    trades = [
        Trade(user, min(story.entities).removeprefix("stock:"), "buy", 0.0, "") for user, story in bought
    ]
    clicks = [
        Click(user, article.id, article.published_at + 60, article.id) for user, article in reads + bought
    ]
    return Log(news, trades, sorted(clicks, key=lambda click: click.at))


def trained(name, log, **changes):
    settings = NeuralSettings(**{"dim": 24, "epochs": 6, "learning_rate": 0.01, "topics": 8} | changes)
    return train_scorer(name, GRAPH, log, training_impressions(log, settings, FEED)[0], settings)


def stories(story, groups, random):
    """Articles that no model has seen."""
    return [Article(f"new{random.random()}", 1e6, **story(random, group)) for group in groups]


def accuracy(scorer, ask):
    """How often the first candidate of ask(random, group, other group) wins. Chance is 0.5."""
    random = Random(1)
    requests = [ask(random, *random.sample(range(GROUPS), 2)) for _ in range(300)]
    return np.mean([(np.sign(first - second) + 1) / 2 for first, second in scorer.score(requests)])


def by_history(story):
    def ask(random, group, other):
        return RerankRequest(
            "u", stories(story, [group] * 4, random), [], stories(story, [group, other], random)
        )

    return ask
