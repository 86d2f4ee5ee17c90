import json
import time
from datetime import UTC, datetime
from fractions import Fraction
from itertools import permutations
from pathlib import Path
from random import Random

import numpy as np
import pytest

from models.events.keys import key_of
from models.users import merging
from models.users.history import histories_of, open_positions
from models.users.profile import FACT_SIZE, compact, needs_history
from models.users.shares import ONE, scale
from tests.models.users.ledger import START, SYMBOLS, arrive, bot_steps, expected, random_steps, shown, timed

CASES = [json.loads(line) for line in Path(__file__).with_name("holdings.jsonl").read_text().splitlines()]


def steps_of(story):
    """As in "buy A 100, split A 1/3, rename A B 0.5, has A 5"."""
    steps = []
    for word, *rest in map(str.split, story.split(",")):
        if word == "has":
            pairs = zip(rest[::2], rest[1::2], strict=True)
            steps.append({"positions": [{"symbol": symbol, "quantity": size} for symbol, size in pairs]})
        else:
            names = {"split": ("ratio",), "rename": ("to", "ratio")}.get(word)
            head = {"action": word} if names else {"side": word}
            steps.append(head | dict(zip(("symbol", *(names or ("quantity", "price"))), rest, strict=False)))
    return timed(steps)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_examples_in_every_order(case):
    for steps in permutations(timed(case["steps"])):
        assert shown(steps)["positions"] == case["positions"]


@pytest.mark.parametrize(
    ("story", "positions"),
    [
        ("buy A", {"A": None}),
        ("buy A, sell A 10", {"A": None}),
        ("buy A, sell A, buy A 5", {"A": 5}),
        ("buy A, has A 7", {"A": 7}),
        ("short A 50, cover A 20", {"A": -30}),
        ("short A 50, cover A 80", {}),
        ("short A 50, sell A 10", {"A": -50}),
        ("short A, cover A", {}),
        ("has A -1.5, split A 3", {"A": -4.5}),
        ("has A 1 A 2.5 B 0", {"A": 3.5}),
        ("buy A 0.000000000001", {"A": 1e-12}),
        ("buy A 0.30000000000000004, sell A 0.3", {}),
        ("buy A 999999999999999.000000002, sell A 999999999999999.000000001", {"A": 1e-9}),
        ("buy A 1e15, split A 1000, sell A 1", {"A": 10**18 - 1}),
        ("buy A 300, split A 0.3333333333333333", {"A": 100}),
        ("buy A 300, split A 0.333333", {"A": 100}),
        ("buy A 100, split A 1/3, split A 3", {"A": 100}),
        ("has A 100, split A 1/3, sell A 33.333333", {}),
        ("has A 200, split A 1/3, sell A 66.666666667", {}),
        ("buy A 1000000, rename A B 0.412347", {"B": 412347}),
        ("buy A 10, rename A B, rename B C 0.5, buy C 1", {"C": 6}),
        ("buy A 10, rename B C, rename A B", {"B": 10}),
        ("buy A 10, rename A B, buy A 3, split A 2", {"A": 6, "B": 10}),
        ("buy A 10, short B 5, rename A B 0.5", {}),
    ],
)
def test_positions(story, positions):
    for steps in permutations(steps_of(story)):
        assert shown(steps)["positions"] == positions


@pytest.mark.parametrize(
    ("before", "at_once", "positions"),
    [
        ("watch A", "sell A 10, buy A 10", {}),
        ("buy A 10", "sell A 10, short A 4", {"A": -4}),
        ("short A 10", "cover A 10, buy A 4", {"A": 4}),
        ("buy A 10", "buy A 5, has A 15", {"A": 15}),
        ("buy A 10", "split A 2, has A 20", {"A": 20}),
        ("buy A 10", "split A 2, buy A 1", {"A": 21}),
        ("buy A 10", "rename A B, split B 0.1", {"B": 1}),
        ("buy A 10", "rename A B, split A 0.1", {"B": 1}),
        ("has A 1 B 2", "rename A B, rename B A", {"A": 2, "B": 1}),
    ],
)
def test_events_of_equal_time(before, at_once, positions):
    together = [step | {"at": START + 1, "id": str(nth)} for nth, step in enumerate(steps_of(at_once))]
    for steps in permutations(steps_of(before) + together):
        assert shown(steps)["positions"] == positions


def test_watching_follows_a_rename_and_outlasts_a_snapshot():
    profile = shown(steps_of("watch A, watch C, watch D, unwatch D, rename A B, has"))
    assert (profile["watching"], list(profile["symbols"]), profile["holdings"]) == (
        ["B", "C"],
        ["B", "C"],
        [],
    )


def test_an_announced_split_waits_for_its_time_and_can_be_corrected():
    split = {"action": "split", "symbol": "A", "ratio": 4, "at": time.time() + 86400}
    assert shown([*steps_of("buy A 10"), split])["positions"] == {"A": 10}
    past = split | {"at": START + 1}
    assert shown([*steps_of("buy A 10"), past, past, past | {"ratio": 2}])["positions"] == {"A": 20}


def test_what_ranking_reads():
    profile, _, actions = arrive(steps_of("buy A 10 50, split A 2, short B 3, buy C, watch D"))
    positions = histories_of([b"", profile], actions, time.time()).positions
    np.testing.assert_equal(positions["quantity"], [20, -3, np.nan, 0])
    np.testing.assert_equal(positions["value"], [500, np.nan, np.nan, 0])
    assert positions[["direction", "watched"]].tolist() == [(1, False), (-1, False), (1, False), (0, True)]
    flat = arrive(steps_of("buy Z 1, sell Z 1"))[0]
    assert open_positions([flat, profile, b""], actions).tolist() == [False, True, False]


def test_scaling_agrees_with_fractions():
    random = Random(0)
    for _ in range(2000):
        units = random.randrange(-(10**30), 10**30) // 10 ** random.randrange(30)
        ratio = Fraction(random.randrange(1, 4 * 10**9), random.randrange(10**4, 4 * 10**9))
        whole, fraction = scale(divmod(units, ONE), *ratio.as_integer_ratio())
        assert abs(whole * ONE + fraction - units * ratio) <= 1000


def assert_as_the_ledger(steps, arrivals):
    profile, (positions, watching) = shown(arrivals), expected(steps)
    close = {symbol: size and pytest.approx(size, rel=1e-15, abs=1e-14) for symbol, size in positions.items()}
    assert profile["positions"] == close
    assert profile["watching"] == watching
    assert profile["events"]["trades"] == sum("side" in step for step in steps)


def test_any_order_of_arrival_with_repeats_agrees_with_a_plain_ledger():
    for seed in range(400):
        random = Random(seed)
        steps = random_steps(random, random.choice([5, 20, 100]), random.choice([0.1, 0.01]))
        arrivals = steps + random.sample(steps, 3)
        assert_as_the_ledger(steps, random.sample(arrivals, len(arrivals)))


@pytest.fixture
def few_trades_kept(monkeypatch):
    monkeypatch.setattr(merging, "MAX_TRADES", 10)


def test_merging_old_trades_changes_no_position(few_trades_kept):
    for seed in range(150):
        random = Random(seed)
        steps = random_steps(random, 300, random.choice([0.05, 0.01, 0.001]))
        assert_as_the_ledger(steps, steps)
        profile, _, actions = arrive(steps)
        assert not needs_history(profile, actions)


def test_trades_that_arrive_after_later_ones_were_merged_still_add_up(few_trades_kept):
    for seed in range(60):
        random = Random(seed)
        steps = [step for step in bot_steps(random, 500) if step["symbol"] != SYMBOLS[0]]
        assert_as_the_ledger(steps, random.sample(steps, len(steps)))


@pytest.mark.parametrize("late", ["sell BBB", "split BBB 2", "has"])
def test_a_profile_says_when_it_needs_the_history(few_trades_kept, late):
    steps = bot_steps(Random(0), 200)
    profile, _, actions = arrive([*steps, steps_of(late)[0] | {"at": START + 20001}])
    assert needs_history(profile, actions)
    profile, _, actions = arrive(steps)
    assert (needs_history(profile, actions), needs_history(profile, actions, START + 20001)) == (False, True)


def test_a_bot_with_daily_snapshots_has_a_small_profile():
    steps = bot_steps(Random(0), 8000)
    snapshot = {"positions": [{"symbol": f"S{number}", "quantity": 1} for number in range(50)]}
    steps[::144] = [snapshot | {"at": step["at"]} for step in steps[::144]]
    assert len(arrive(steps)[0]) < 1.3 * merging.MAX_TRADES * FACT_SIZE
    assert_as_the_ledger(steps, steps)


def test_of_too_many_symbols_the_flat_ones_go_first(few_trades_kept, monkeypatch):
    monkeypatch.setattr(merging, "MAX_TRADE_FACTS", 100)
    steps = steps_of(",".join(["buy A 5", *(f"buy S{n} 1, sell S{n} 1" for n in range(500))]))
    assert len(arrive(steps)[0]) < 170 * FACT_SIZE
    assert_as_the_ledger(steps, steps)


def test_an_option_names_its_underlying_until_it_expires():
    call, put = "AAA231215C00150000", "AAA240119P00150000"
    profile, _, actions = arrive(steps_of(f"has {call} 2, short {put} 1, buy CCC 1, rename AAA BBB"))
    expiry = datetime(2023, 12, 16, tzinfo=UTC).timestamp()
    for stored in (profile, compact(profile, actions)):
        before, after = (histories_of([stored], actions, now).positions for now in (expiry - 1, expiry))
        assert before[["underlying", "quantity"]].tolist() == [
            (key_of("BBB"), 2),
            (key_of("BBB"), -1),
            (0, 1),
        ]
        assert after["quantity"].tolist() == [-1, 1]
    assert shown(steps_of(f"buy {call} 2"))["positions"] == {}


def test_expired_options_do_not_pile_up(few_trades_kept):
    steps = steps_of(",".join(f"buy AAA231001C{strike:08} 1" for strike in range(1000)))
    assert len(arrive(steps)[0]) < 100 * FACT_SIZE
    assert shown(steps)["events"]["trades"] == 1000
