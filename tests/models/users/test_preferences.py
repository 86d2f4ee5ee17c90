"""Mutes, preferences and impressions, from their records to a profile."""

import json
from itertools import permutations
from random import Random

import pytest

from models.errors import InputError
from models.events import wire
from models.events.decode import Decoder
from models.events.files import read_folder
from models.events.kinds import CONTROLS
from models.events.settings import EventSettings
from models.events.types import Click, Impression, Rule
from models.users.corporate_actions import CorporateActions
from models.users.description import describe
from models.users.impressions import MAX_SHOWN_FACTS
from models.users.preferences import MAX_DISMISSED, only_preferences, with_preferences_of
from models.users.profile import FACT_SIZE, compact, fact_of, forget, profile_of

T = 1_700_000_000
ACTIONS = CorporateActions()
DECODE = Decoder(EventSettings()).of(CONTROLS)


def change(action, at=None, place="", **fields):
    record = {"action": action, "user_id": "u", "at": at and T + at, **fields}
    [event] = DECODE(json.dumps(record).encode(), place, T)
    return event


def shown(profile, actions=ACTIONS):
    described = describe("u", profile, {}, actions)
    return described["preferences"], described["mutes"]


def joined(*events):
    return b"".join(map(fact_of, events))


@pytest.mark.parametrize(
    ("action", "fields", "error"),
    [
        ("mute", {}, "exactly one"),
        ("mute", {"symbol": "F", "source": "wire"}, "exactly one"),
        ("mute", {"source": " "}, "source"),
        ("mute", {"symbol": "F", "until": T}, "until"),
        ("mute", {"symbol": "F", "alerts": "off"}, "alerts"),
        ("preferences", {"alert": "off"}, "at least one"),
        ("preferences", {"alerts": "off", "symbol": "F"}, "symbol"),
        ("preferences", {"alerts": "loud"}, "alerts"),
        ("preferences", {"daily_cap": -1}, "daily_cap"),
        ("preferences", {"daily_cap": 1.5}, "daily_cap"),
        ("preferences", {"daily_cap": True}, "daily_cap"),
        ("preferences", {"quiet_hours": "late"}, "quiet_hours"),
        ("preferences", {"time_zone": "Mars/Olympus"}, "time_zone"),
        ("preferences", {"languages": ["English"]}, "languages"),
        ("preferences", {"entitlements": ["gold", ""]}, "entitlements"),
        ("preferences", {"entitlements": list(range(201))}, "entitlements"),
        ("pin", {"article_id": "n1"}, "user_id"),
        ("opt_out", {"entitlements": []}, "entitlements"),
    ],
)
def test_a_control_that_could_be_misread_is_refused(action, fields, error):
    with pytest.raises(InputError, match=error):
        change(action, **fields)


def test_the_latest_value_of_each_field_stands_in_any_order_and_through_compaction():
    events = [
        change("preferences", 1, alerts="all", quiet_hours="22:00-7:30", entitlements="gold; 金牌"),
        change("preferences", 2, alerts="Off", daily_cap=0, languages=["zh_Hans"]),
        change("preferences", 3, quiet_hours=""),
        change("mute", 4, source="The Wire"),
        change("unmute", 5, source="the wire"),
    ]
    preferences = {"alerts": "off", "daily_cap": 0, "quiet_hours": "", "languages": ["zh-hans"]}
    wanted = (
        preferences | {"entitlements": ["gold", "金牌"]},
        {"symbols": [], "sources": [], "article_ids": []},
    )
    assert wire.decode_activity(wire.encode(*events)) == events
    for order in permutations(events):
        assert shown(compact(joined(*order[:3]), ACTIONS) + joined(*order[3:], order[0])) == wanted


def test_a_blank_cell_of_a_table_clears_nothing(tmp_path):
    rows = ["action,user_id,entitlements,quiet_hours,languages", 'preferences,u,"a,b",22:00-07:00,en']
    rows += ["preferences,u,,off,-", "preferences,u,,,[]"]
    (tmp_path / "controls.csv").write_text("\n".join(rows))
    changes = read_folder(tmp_path, EventSettings()).preferences
    assert shown(joined(*changes))[0] == {"entitlements": ["a", "b"], "quiet_hours": ""}


def test_a_tie_goes_to_the_later_offset_or_else_to_the_stricter():
    mute, unmute = (change(action, 1, symbol="F") for action in ("mute", "unmute"))
    more, fewer = (change("preferences", 1, entitlements=names) for names in (["gold"], []))
    first, second = change("mute", place="t:0:8", symbol="GM"), change("unmute", place="t:0:9", symbol="GM")
    for order in (1, -1):
        preferences, mutes = shown(joined(*[mute, unmute, more, fewer, first, second][::order]))
        assert (preferences, mutes["symbols"]) == ({}, ["F"])


def test_a_mute_follows_a_rename_and_is_lifted_under_the_new_symbol():
    actions = CorporateActions([Rule("rename", "FB", T + 5, to="META", ratio="1")])
    profile = joined(change("mute", 1, symbol="FB"))
    assert shown(profile, actions)[1]["symbols"] == ["META"]
    assert shown(profile + joined(change("unmute", 9, symbol="META")), actions)[1]["symbols"] == []


def test_an_erasure_takes_all_that_came_before_it():
    before = change("preferences", 1, entitlements=["gold"]), Impression("u", ("n1",), T + 2, "i")
    after = change("mute", 4, symbol="F")
    assert forget(compact(joined(*before, after), ACTIONS), T + 3) == joined(after)


def test_a_profile_stays_small_and_counts_only_trades_and_clicks():
    events = [change("preferences", 1, entitlements=["gold"]), change("mute", 1, symbol="F")]
    events += [change("mute", 2 + n, article_id=n) for n in range(500)]
    events += [Impression("u", tuple(map(str, range(n, n + 10))), T + n, str(n)) for n in range(2000)]
    Random(0).shuffle(events)
    profile = profile_of([*events, Click("u", "n", T, "c")], ACTIONS)
    assert len(profile) - len(only_preferences(profile)) == (MAX_SHOWN_FACTS + 1) * FACT_SIZE
    assert describe("u", profile, {}, ACTIONS)["events"] == {"trades": 0, "clicks": 1}
    preferences, mutes = shown(profile)
    assert (preferences, mutes["symbols"]) == ({"entitlements": ["gold"]}, ["F"])
    assert set(mutes["article_ids"]) == set(map(str, range(500 - MAX_DISMISSED, 500)))


def test_a_repair_keeps_the_later_values_of_two_profiles():
    ours = joined(change("preferences", 2, daily_cap=2), change("mute", 1, symbol="F"))
    theirs = joined(change("preferences", 1, daily_cap=1, alerts="all"), change("unmute", 3, symbol="F"))
    both = with_preferences_of(ours, theirs)
    assert (shown(both)[0], shown(both)[1]["symbols"]) == ({"alerts": "all", "daily_cap": 2}, [])
    assert with_preferences_of(both, theirs) == both
