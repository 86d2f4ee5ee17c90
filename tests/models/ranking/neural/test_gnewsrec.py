from collections import defaultdict
from random import Random

import torch

from models.events.types import Click, Log
from models.ranking.scoring.neural.inputs import RerankRequest
from models.ranking.scoring.neural.neighbours import DAY
from tests.models.ranking.neural.planted import (
    GROUPS,
    accuracy,
    by_history,
    every_clue,
    filler,
    jargon,
    planted_log,
    stories,
    trained,
)


def test_an_unread_article_is_ranked_through_its_topic():
    """The clue is in the body, which only LDA reads."""

    def story(random, group):
        return {"title": filler(random), "body": jargon(random, group, 12)}

    log = planted_log(story)
    assert accuracy(trained("gnewsrec", log), by_history(story)) > 0.85
    assert accuracy(trained("gnewsrec", log, without=("topics",)), by_history(story)) < 0.6


def with_changing_interests(log):
    """In teams of one reader to a group, who now and then draw lots for the groups."""
    random, clicks = Random(0), []
    teams = defaultdict(lambda: list(range(GROUPS)))
    for click in log.clicks:
        team, group = divmod(int(click.user_id.removeprefix("reader-")), GROUPS)
        if random.random() < 0.04:
            random.shuffle(teams[team])
        clicks.append(Click(f"reader-{team}-{teams[team][group]}", click.article_id, click.at, click.id))
    return Log(log.articles, [], clicks)


def test_it_follows_a_recent_change_of_interest():
    def ask(random, new, old):
        history = stories(every_clue, [old] * 16 + [new] * 7, random)
        return RerankRequest("u", history, [], stories(every_clue, [new, old], random))

    log = with_changing_interests(planted_log(every_clue, users=24, articles=700))
    assert accuracy(trained("gnewsrec", log, epochs=8), ask) > 0.8
    assert accuracy(trained("gnewsrec", log, epochs=4, without=("short-term",)), ask) < 0.5


def test_readers_join_the_graph_the_night_after_they_read():
    log = planted_log(every_clue, articles=60)
    scorer = trained("gnewsrec", log, epochs=1)
    read, [unread] = log.articles[50], stories(every_clue, [0], Random(0))
    texts = scorer.text_encoder.texts([read, unread])
    never, that_evening, next_day = (
        scorer.network.read(texts, torch.full([2], at)) for at in (0.0, DAY - 1.0, DAY + 1.0)
    )
    assert torch.equal(never, that_evening)
    assert not torch.equal(never[0], next_day[0])
    assert torch.equal(never[1], next_day[1])
