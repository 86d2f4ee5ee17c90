import struct
from datetime import date, datetime
from itertools import count

import pytest

from models.alerts.history import PastAlert, decode_history, history_from_format_1
from models.alerts.messages import alert_id
from models.alerts.policy import BREAKING_OVER_CAP, UNEXPOSED, AlertPolicy, StoryFacts, level_of
from models.alerts.settings import AlertSettings

keys = count(1)


def at(clock, day=2):
    return datetime.fromisoformat(f"2026-03-{day:02}T{clock}+08:00").timestamp()


def story(published_at):
    key = next(keys)
    return StoryFacts(key, key, published_at, 0.6, "results", (f"stock:{key}",), "")


def sent(moment, many=1):
    return [PastAlert(moment, next(keys), next(keys), None) for _ in range(many)]


def verdict(now, level="important", history=(), age=0, **settings):
    settings["level"] = settings.pop("wants", "important")
    policy = AlertPolicy(AlertSettings(**settings), "Asia/Shanghai")
    return policy.verdict(story(now - age), level, history, now)


def test_only_a_fresh_story_is_sent():
    assert [verdict(at("10:00"), age=60 * minutes) for minutes in (14, 16)] == ["send", "age"]


@pytest.mark.parametrize(
    ("wants", "gets"),
    [("off", []), ("breaking", ["breaking"]), ("important", ["breaking", "important"])],
)
def test_a_level_lets_through_what_matters_at_least_that_much(wants, gets):
    levels = ["breaking", "important", "all"]
    assert [level for level in levels if verdict(at("10:00"), level, wants=wants) == "send"] == gets
    assert all(verdict(at("10:00"), level, wants="all") == "send" for level in levels)


def test_the_smaller_the_exposure_the_more_a_story_must_matter():
    assert [level_of(0.5, exposure) for exposure in (1, 0.5, 0)] == ["important", "all", "all"]
    assert [level_of(0.7, exposure) for exposure in (1, 0.5, 0)] == ["important", "important", "all"]
    assert [level_of(0.9, exposure) for exposure in (1, 0, UNEXPOSED)] == ["breaking", "breaking", "all"]


@pytest.mark.parametrize(
    ("quiet_hours", "quiet", "awake"),
    [
        ("22:00-7:30", ["22:00", "00:00", "07:29"], ["07:30", "12:00", "21:59"]),
        ("11:30 - 13:00", ["11:30", "12:59"], ["11:29", "13:00", "00:00"]),
    ],
)
def test_quiet_hours_follow_the_markets_clock(quiet_hours, quiet, awake):
    assert [
        clock for clock in quiet + awake if verdict(at(clock), quiet_hours=quiet_hours) == "send"
    ] == awake


def test_the_cap_starts_again_at_the_markets_midnight():
    history = sent(at("00:00"), 2)
    assert verdict(at("23:59"), history=history, daily_cap=2) == "cap"
    assert verdict(at("00:00", day=3), history=history, daily_cap=2) == "send"


def test_breaking_news_passes_the_cap_but_not_without_end():
    assert verdict(at("10:00"), "breaking", sent(at("09:00"), 2), daily_cap=2) == "send"
    assert verdict(at("10:00"), "breaking", sent(at("09:00"), 2 + BREAKING_OVER_CAP), daily_cap=2) == "cap"
    assert verdict(at("10:00"), "breaking", daily_cap=0) == "level"


def test_a_released_history_keeps_its_threads_and_days_but_not_unconfirmed_alerts():
    day = date(2026, 3, 2).toordinal().to_bytes(3, "little")
    stored = b"".join(struct.pack("<qq3s?", 7, article, day, article == 8) for article in (8, 9))
    history = decode_history(history_from_format_1(stored), at("23:00"))
    assert [(past.thread, past.article) for past in history] == [(7, 8)]
    assert verdict(at("09:00"), history=history, daily_cap=1) == "cap"


@pytest.mark.parametrize(
    "bad",
    [
        {"quiet_hours": "at night"},
        {"quiet_hours": "22:00-25:00"},
        {"quiet_hours": "22:00-22:00"},
        {"quiet_hours": "22:00Z-07:00"},
        {"min_cosine": 0},
        {"daily_cap": -1},
        {"max_age_minutes": float("nan")},
    ],
)
def test_a_bad_setting_is_refused_by_name(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        AlertSettings(**bad)


def test_ids_do_not_collide_when_their_parts_run_together():
    assert alert_id("a:b", "c") != alert_id("a", "b:c")
