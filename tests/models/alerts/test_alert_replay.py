"""Stories in, alerts and recalls out, through the dispatcher that workers use too."""

import pytest
from msgspec.structs import replace

from models.alerts.messages import Alert, alert_id
from models.alerts.policy import AlertPolicy
from models.alerts.replay import AlertReplay
from models.alerts.settings import AlertSettings
from models.events.rules import user_hash
from models.events.types import Rule, Trade
from models.ranking.settings import FeedSettings
from models.replay import Replay
from tests.models.planted import HOUR, NOON, SYMBOLS, article, model

TRIVIA, IMPORTANT, BREAKING = 0.1, 0.6, 0.9


def story(id_, symbol, importance, minute=0, event="results", **fields):
    at = NOON + 60 * minute
    return replace(article(id_, symbol, at=at, **fields), importance=importance, event=event, updated_at=at)


def bought(*symbols, user="holder"):
    return [Trade(user, symbol, "buy", NOON - HOUR, symbol, 10) for symbol in symbols]


def play(*events, **settings):
    player = AlertReplay(Replay(model(), FeedSettings()), AlertPolicy(AlertSettings(**settings), "UTC"))
    return list(player.play(events))


def outline(messages):
    return [
        each.article_id if isinstance(each, Alert) else (each.cause, each.article_id) for each in messages
    ]


def test_a_holder_gets_what_matters_and_no_trivia():
    trivia, results = story("fair", "BANKA", TRIVIA), story("results", "BANKA", IMPORTANT, 1)
    (alert,) = play(*bought("BANKA"), *bought("OILA", user="other"), trivia, results)
    assert (alert.user_id, alert.article_id, alert.level) == ("holder", "results", "important")
    assert (alert.importance, alert.reason.kind) == (IMPORTANT, "holding")
    assert alert.id == alert_id("holder", "results")
    assert outline(play(*bought("BANKA"), trivia, results, level="all")) == ["fair", "results"]


def test_only_the_level_all_alerts_those_who_hold_something_similar():
    events = [*bought("BANKB"), story("takeover", "BANKA", BREAKING)]
    assert outline(play(*events, min_cosine=0.3)) == []
    assert outline(play(*events, min_cosine=0.3, level="all")) == ["takeover"]


def test_a_thread_has_one_alert():
    title = "Banka agrees to be bought for two billion dollars"
    copies = [story(f"wire-{n}", "BANKA", BREAKING, n, title=title) for n in range(3)]
    assert outline(play(*bought("BANKA"), *copies, level="all")) == ["wire-0"]


def test_a_days_coverage_of_one_event_has_one_alert_but_other_breaking_news_has_its_own():
    stories = [
        story("results", "BANKA", IMPORTANT),
        story("reaction", "BANKA", IMPORTANT, 30),
        story("takeover", "BANKA", BREAKING, 60, event="deal"),
        story("next week", "BANKA", IMPORTANT, 7 * 24 * 60),
    ]
    assert outline(play(*bought("BANKA"), *stories)) == ["results", "takeover", "next week"]


@pytest.mark.parametrize(
    ("event", "first", "then", "sent"),
    [
        ("management", "Banka chief financial officer resigns", "Banka chairman resigns", True),
        ("regulator", "Banka passes stress test", "Banka fails stress test", True),
        ("recall", "Banka recalls 20,000 cards", "Banka recalls 450,000 cards", True),
        ("guidance", "Banka raises its forecast", "Banka cuts its forecast", True),
        ("deal", "Banka to buy a rival lender", "Inside the Banka acquisition that surprised bankers", False),
        ("results", "Banka profit beats estimates", "Banka revenue falls in a quarter of change", False),
    ],
)
def test_a_development_is_sent_and_more_coverage_is_not(event, first, then, sent):
    stories = [
        story(title, "BANKA", IMPORTANT, 5 * n, event, title=title) for n, title in enumerate((first, then))
    ]
    assert outline(play(*bought("BANKA"), *stories)) == [first, then][: 1 + sent]


@pytest.mark.parametrize(("verb", "sent"), [("suspends", True), ("announces", False)])
def test_a_buyback_is_part_of_the_results_unless_it_is_stopped(verb, sent):
    buyback = story("buyback", "BANKA", IMPORTANT, 5, "buyback", title=f"Banka {verb} buyback")
    alerts = outline(play(*bought("BANKA"), story("results", "BANKA", IMPORTANT), buyback))
    assert alerts == ["results", "buyback"][: 1 + sent]


def test_each_halt_and_each_resumption_is_sent():
    titles = [f"Trading in Banka {verb}" for verb in ("halted", "resumed", "halted")]
    stories = [story(str(n), "BANKA", BREAKING, 9 * n, "halt", title=title) for n, title in enumerate(titles)]
    assert outline(play(*bought("BANKA"), *stories)) == ["0", "1", "2"]


def test_a_story_becomes_worth_an_alert_when_other_sources_report_it():
    title = "Banka agrees to acquire a payments firm"
    copies = [story(wire, "BANKA", 0.47, n, "deal", title=title, source=wire) for n, wire in enumerate("abc")]
    [alert] = play(*bought("BANKA"), *copies)
    assert (alert.article_id, alert.thread, alert.importance > 0.5) == ("b", "a", True)


def test_breaking_news_gets_through_at_the_cap():
    stories = [story(symbol, symbol, IMPORTANT, minute) for minute, symbol in enumerate(SYMBOLS[:4])]
    events = [*bought(*SYMBOLS[:5]), *stories, story("recall", SYMBOLS[4], BREAKING, 9)]
    assert outline(play(*events, daily_cap=2)) == [*SYMBOLS[:2], "recall"]


def test_of_stories_that_arrive_together_the_most_important_takes_the_last_place():
    stories = [story("lesser", "BANKA", 0.55), story("greater", "OILA", 0.75)]
    assert outline(play(*bought("BANKA", "OILA"), *stories, daily_cap=1)) == ["greater"]


def test_only_who_holds_the_stock_when_the_story_breaks_is_alerted():
    late = Trade("late", "BANKA", "buy", NOON + 60, "1", 10)
    sold = [*bought("BANKA", user="sold"), Trade("sold", "BANKA", "sell", NOON - 60, "2", 10)]
    shy = [*bought("BANKA", user="shy"), Rule("opt_out", user_hash("shy"), NOON - 60)]
    alerts = play(*bought("BANKA"), late, *sold, *shy, story("results", "BANKA", IMPORTANT))
    assert [alert.user_id for alert in alerts] == ["holder"]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (Rule("retract", "wrong", NOON + 60), "retracted"),
        (Rule("restrict", "BANKA", NOON + 60), "restricted"),
    ],
)
def test_a_withdrawn_story_is_recalled_once_from_those_who_had_it(rule, cause):
    later = Rule("retract", "another", NOON + 120)
    alert, recall = play(*bought("BANKA"), story("wrong", "BANKA", BREAKING), rule, later)
    assert (recall.alert_id, recall.user_id, recall.cause) == (alert.id, "holder", cause)


def test_a_recalled_alert_blocks_its_replacement_neither_by_thread_nor_by_cap():
    title = "Banka profit rises on strong lending"
    wrong, right = (
        story(id_, "BANKA", IMPORTANT, at, title=title) for id_, at in (("wrong", 0), ("right", 2))
    )
    sent = play(*bought("BANKA"), wrong, Rule("retract", "wrong", NOON + 60), right, daily_cap=1)
    assert outline(sent) == ["wrong", ("retracted", "wrong"), "right"]


def test_a_material_correction_is_recalled_and_sent_again_under_a_new_id_and_a_typo_is_not():
    first = story("results", "BANKA", IMPORTANT, title="Banka quarterly proffit rises 12%")
    typo = replace(first, title="Banka quarterly profit rises 12%", updated_at=NOON + 60)
    reversed_ = replace(first, title="Banka quarterly profit falls 12%", updated_at=NOON + 120)
    old, recall, new = play(*bought("BANKA"), first, typo, reversed_)
    assert (recall.alert_id, recall.cause) == (old.id, "corrected")
    assert (new.title, new.article_id) == (reversed_.title, "results")
    assert new.id != old.id


def test_a_correction_that_names_another_company_moves_the_alert_to_its_holders():
    first = story("results", "BANKA", IMPORTANT)
    second = replace(first, entities={"stock:OILA": 1.0}, updated_at=NOON + 60)
    sent = play(*bought("BANKA"), *bought("OILA", user="other"), first, second)
    assert [(each.user_id, isinstance(each, Alert)) for each in sent] == [
        ("holder", True),
        ("holder", False),
        ("other", True),
    ]


def test_a_late_correction_is_sent_to_those_who_had_the_wrong_alert_but_not_without_end():
    first = story("results", "BANKA", IMPORTANT, title="Banka quarterly profit rises 12%")
    versions = [
        replace(first, title=f"Banka quarterly profit {verb} 12%", updated_at=NOON + hours * HOUR)
        for hours, verb in enumerate(("falls", "rises", "falls"), 1)
    ]
    newcomer = Trade("newcomer", "BANKA", "buy", NOON + 1800, "1", 10)
    sent = play(*bought("BANKA"), newcomer, first, *versions)
    assert outline(sent) == ["results", ("corrected", "results")] * 3
    assert (sent[2].user_id, sent[2].title) == ("holder", versions[0].title)


def test_an_alert_on_one_holding_does_not_swallow_the_results_of_another():
    first = story("first", "BANKA", IMPORTANT, title="Banka profit beats estimates")
    second = story("second", "BANKB", IMPORTANT, 30, title="Bankb posts a quarter that trails Banka")
    second = replace(second, entities={"stock:BANKB": 1.0, "stock:BANKA": 0.6})
    alerts = play(*bought("BANKA", "BANKB", user="both"), *bought("BANKA", user="one"), first, second)
    assert [alert.user_id for alert in alerts if alert.article_id == "second"] == ["both"]
