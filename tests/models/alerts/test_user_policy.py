"""Each user's own alert settings, mutes and entitlements."""

import pytest
from msgspec.structs import replace

from models.alerts.dispatch import AlertDispatcher
from models.alerts.messages import Alert
from models.alerts.policy import AlertPolicy
from models.alerts.settings import AlertSettings
from tests.models.alerts.test_alert_replay import BREAKING, IMPORTANT, TRIVIA, bought, outline, play, story
from tests.models.planted import HOUR, NOON, Desk, control

EARLIER = NOON - 2 * HOUR


def prefers(user, **fields):
    return control("preferences", EARLIER, user_id=user, **fields)


def reached(messages):
    return sorted((one.user_id, one.article_id) for one in messages if isinstance(one, Alert))


@pytest.mark.parametrize("default", ["off", "important", "all"])
def test_a_users_own_level_holds_whatever_the_default(default):
    levels = ("off", "breaking", "important", "all")
    events = [one for level in levels for one in (prefers(level, alerts=level), *bought("BANKA", user=level))]
    events += [prefers("near", alerts="all"), *bought("BANKB", user="near")]
    news = [
        story(f"n{n}", "BANKA", importance, n, event)
        for n, (importance, event) in enumerate([(BREAKING, "deal"), (IMPORTANT, "results"), (TRIVIA, "")])
    ]
    counts = {"breaking": 1, "important": 2, "all": 3, "near": 3}
    wanted = sorted((user, f"n{n}") for user, count in counts.items() for n in range(count))
    assert reached(play(*events, *news, level=default, min_cosine=0.3)) == wanted


def test_a_minor_story_is_put_only_to_those_at_the_level_all():
    desk = Desk(minor := story("minor", "BANKA", TRIVIA))
    for user in ("eager", "usual"):
        desk.trade(user, "BANKA")
    dispatcher = AlertDispatcher(AlertPolicy(AlertSettings(), "UTC"))
    for at, level, candidates in ((NOON, "all", ["eager"]), (NOON + 1, "important", [])):
        desk.control("preferences", at, user_id="eager", alerts=level)
        dispatcher.index(desk.engine, desk.profiles)
        assert dispatcher.candidates(desk.engine, minor) == candidates
        assert len(dispatcher.audience) + len(dispatcher.audience_of_all) == 2


def test_a_users_cap_and_quiet_hours_are_in_their_own_time_zone():
    """The stories break just after 22:13 UTC, which is 06:13 in Shanghai."""
    own = {
        "asleep": {"quiet_hours": "23:00-07:00", "time_zone": "Asia/Shanghai"},
        "awake": {"time_zone": "Asia/Shanghai"},
        "capped": {"quiet_hours": "", "daily_cap": 1},
        "usual": {"languages": []},
    }
    events = [
        one for user in own for one in (prefers(user, **own[user]), *bought("BANKA", "OILA", user=user))
    ]
    news = story("bank", "BANKA", IMPORTANT), story("oil", "OILA", IMPORTANT, 1)
    sent = play(*events, *news, quiet_hours="22:00-23:00")
    assert reached(sent) == [("awake", "bank"), ("awake", "oil"), ("capped", "bank")]


def test_what_the_feed_would_bar_is_held_back_with_its_cause():
    desk = Desk(news := story("deal", "BANKA", BREAKING, entitlement="gold", source="Wire"))
    for user in ("send", "entitlement", "muted", "language"):
        desk.trade(user, "BANKA")
    for user in ("send", "muted", "language", "unrelated"):
        desk.add(prefers(user, entitlements=["gold"], languages=["zh"] if user == "language" else ["en"]))
    desk.control("mute", user_id="muted", source="wire")
    histories = {user: [] for user in desk.profiles}
    dispatcher = AlertDispatcher(AlertPolicy(AlertSettings(), "UTC"))
    assert dispatcher.decide(desk.engine, news, desk.profiles, histories, NOON) == {
        one: one for one in histories
    }


def test_a_correction_that_adds_an_entitlement_recalls_the_alert_of_those_who_lack_it():
    original = story("deal", "BANKA", BREAKING)
    corrected = replace(original, entitlement="gold", updated_at=NOON + 60)
    users = *bought("BANKA"), *bought("BANKA", user="paying"), prefers("paying", entitlements=["gold"])
    sent = play(*users, original, corrected)
    assert outline(sent) == ["deal", "deal", ("restricted", "deal")]
    assert sent[-1].user_id == "holder"


def test_losing_an_entitlement_recalls_the_alerts_that_needed_it():
    users = *bought("BANKA"), *bought("BANKA", user="paying")
    granted = [prefers(user, entitlements=["gold"]) for user in ("holder", "paying")]
    lapsed = control("preferences", NOON + 60, user_id="holder", entitlements=[])
    kept = control("preferences", NOON + 60, user_id="paying", daily_cap=3)
    sent = play(*users, *granted, story("deal", "BANKA", BREAKING, entitlement="gold"), lapsed, kept)
    assert outline(sent) == ["deal", "deal", ("restricted", "deal")]
    assert sent[-1].user_id == "holder"
