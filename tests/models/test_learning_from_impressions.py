"""An app lists stories newest first, and its users mostly look at the top. They prefer important stories."""

import random
from dataclasses import replace

import numpy as np
import pytest
from msgspec.structs import replace as changed

from models.events.types import Click, Impression, Log
from models.ranking.scoring.shown_lists import lists_at_clicks
from tests.models.planted import HOUR, NOON, Desk, article, control, trained

SCREEN, LIKING = 10, 3.0


def biased_log(clicks=1500):
    """Age means nothing to these users. The editors' order only follows it, give or take a few hours."""
    rng = random.Random(0)
    articles = [
        changed(article(f"n{i}", at=NOON + i * HOUR), importance=rng.choice((0.1, 0.7)))
        for i in range(clicks)
    ]
    log = Log(articles)
    for i in range(30, clicks):
        shown = sorted(
            rng.sample(articles[i - 30 : i], SCREEN),
            key=lambda one: -one.published_at + rng.gauss(0, 6 * HOUR),
        )
        odds = [(LIKING if one.importance > 0.5 else 1) / place**1.5 for place, one in enumerate(shown, 1)]
        user, at = f"u{i}", NOON + i * HOUR
        log.impressions.append(Impression(user, tuple(one.id for one in shown), at, "i", f"f{i}"))
        log.clicks.append(Click(user, rng.choices(shown, odds)[0].id, at + 5, "c", f"f{i}"))
    return log


def learned_odds(model):
    """In logs: of a new story against one 20 hours older, and of an important one against a minor one."""
    stories = [
        changed(article(f"{age} {importance}", at=NOON - age * HOUR), importance=importance)
        for age in (3, 23)
        for importance in (0.7, 0.1)
    ]
    items = Desk(*stories, article("latest"), using=model).items("nobody")
    scores = np.reshape([items[story.id].score for story in stories], (2, 2))
    return (scores[0] - scores[1]).mean(), (scores[:, 0] - scores[:, 1]).mean()


def test_with_impressions_the_ranker_does_not_take_a_place_for_a_taste():
    log = biased_log()
    naive_age, _ = learned_odds(trained(replace(log, impressions=[])))
    age, importance = learned_odds(trained(log))
    assert naive_age > 0.6 and abs(age) < 0.3
    assert importance == pytest.approx(np.log(LIKING), abs=0.3)


def test_clicks_on_stories_that_were_then_muted_teach_nothing():
    log = biased_log(400)
    log.preferences.extend(
        control("mute", click.at + 9, user_id=click.user_id, article_id=click.article_id)
        for click in log.clicks
    )
    assert not trained(log).ranker.weights.hidden.any()


def test_a_click_is_joined_to_its_feed_or_else_to_the_screen_before_it():
    impressions = [
        Impression("u", ("a", "b"), 0, "1", "feed"),
        Impression("u", ("c", "d"), 10, "2", "feed"),
        Impression("u", ("x", "c"), 20, "3", "other"),
        Impression("u", ("c", "y"), 31, "4"),
    ]
    by_feed, by_time, late = (
        Click("u", "c", 25, "", "feed"),
        Click("u", "c", 30, ""),
        Click("u", "c", 9000, ""),
    )
    log = Log(clicks=[by_feed, by_time, Click("v", "c", 30, ""), late], impressions=impressions)
    assert lists_at_clicks(log) == {by_feed: ["a", "b", "c", "d"], by_time: ["x", "c"]}
