import json
from datetime import datetime

import pytest

from models.alerts.policy import AlertPolicy, alert_id, encode_alert
from models.alerts.settings import AlertSettings
from models.events.types import Article
from models.ranking.reasons.wording import Reason

REASON = Reason("holding", "You hold 贵州茅台", ["stock:600519.SH"])


def at(clock):
    return datetime.fromisoformat(f"2026-03-02T{clock}+08:00").timestamp()


def story(published_at, salience=1.0):
    return Article("n1", published_at, '茅台 "提价"', entities={"stock:600519.SH": salience})


def policy(**settings):
    return AlertPolicy(AlertSettings(**settings), "Asia/Shanghai")


def test_only_a_fresh_story_that_is_about_something_is_due():
    assert policy().is_due(story(at("10:00")), at("10:14"))
    assert not policy().is_due(story(at("10:00")), at("10:16"))
    assert not policy().is_due(story(at("10:00"), salience=0.3), at("10:01"))
    assert not policy(daily_cap=0).is_due(story(at("10:00")), at("10:01"))


@pytest.mark.parametrize(
    ("quiet_hours", "quiet", "awake"),
    [
        ("22:00-7:30", ["22:00", "00:00", "07:29"], ["07:30", "12:00", "21:59"]),
        ("11:30 - 13:00", ["11:30", "12:59"], ["11:29", "13:00", "00:00"]),
    ],
)
def test_quiet_hours_follow_the_markets_clock(quiet_hours, quiet, awake):
    due = policy(quiet_hours=quiet_hours).is_due
    assert [clock for clock in quiet + awake if due(story(at(clock)), at(clock))] == awake


def test_the_day_turns_at_the_markets_midnight():
    assert policy().day(at("00:00")) == policy().day(at("23:59")) == policy().day(at("00:00") - 1) + 1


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


def test_an_alert_keeps_its_id_under_another_model():
    first, again = (json.loads(encode_alert("u1", story(0.0), REASON, v)) for v in ("v1", "v2"))
    assert first["id"] == again["id"]
    assert (first["user_id"], first["article_id"], first["title"]) == ("u1", "n1", '茅台 "提价"')
    assert first["reason"] == {"kind": "holding", "text": "You hold 贵州茅台", "path": ["stock:600519.SH"]}


def test_ids_do_not_collide_when_their_parts_run_together():
    assert alert_id("a:b", "c") != alert_id("a", "b:c")
