import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.events.keys import key_of
from models.events.types import Click, Trade
from models.users.corporate_actions import CorporateActions
from models.users.description import describe
from models.users.profile import FACT_SIZE, MAX_READS, compact, fact_of, forget, identity_of, needs_compacting

SYMBOLS = {key_of(symbol): symbol for symbol in "AB"}
ACTIONS = CorporateActions()
times = st.integers(1, 20).map(float)
trades = st.builds(
    Trade,
    st.just("u"),
    st.sampled_from("AB"),
    st.sampled_from(["buy", "sell", "watch"]),
    times,
    st.uuids().map(str),
    st.sampled_from([None, 0.1, 0.2, 0.3, 100.0]),
)
clicks = st.builds(Click, st.just("u"), st.sampled_from("ABC"), times, st.just(""))


def profile_of(events):
    return b"".join(map(fact_of, events))


@settings(derandomize=True, deadline=None)
@given(st.lists(trades | clicks, min_size=1), st.randoms(use_true_random=False))
def test_neither_order_nor_compacting_changes_a_profile(events, rng):
    shuffled = b""
    for event in rng.sample(events, len(events)):
        shuffled += fact_of(event)
        shuffled = compact(shuffled, ACTIONS) if rng.random() < 0.3 else shuffled
    assert compact(shuffled, ACTIONS) == compact(profile_of(events), ACTIONS)
    assert describe("u", shuffled, SYMBOLS, ACTIONS) == describe("u", profile_of(events), SYMBOLS, ACTIONS)


@pytest.mark.parametrize(
    ("story", "held"),
    [
        ("watch", False),
        ("buy", True),
        ("buy buy sell", False),
        ("buy sell buy", True),
        ("buy:100 sell:40", True),
        ("buy:100 sell:100", False),
        ("buy:0.1 buy:0.2 sell:0.3", False),
        ("sell:100 buy:50", True),
        ("buy:100 sell", False),
        ("buy:100 sell buy:5", True),
    ],
)
def test_holding(story, held):
    steps = [step.partition(":") for step in story.split()]
    events = [
        Trade("u", "A", side, at, "", float(size) if size else None)
        for at, (side, _, size) in enumerate(steps, 1)
    ]
    assert describe("u", profile_of(events), SYMBOLS, ACTIONS)["holdings"] == ["A"] * held


def test_a_profile_stays_small_and_keeps_its_lifetime_counts():
    profile = fact_of(Trade("u", "A", "buy", 1, ""))
    for at in range(2, 5002):
        profile += fact_of(Click("u", f"n{at}", at, ""))
        profile = compact(profile, ACTIONS) if needs_compacting(profile, 1) else profile
        assert len(profile) < 1.1 * MAX_READS * FACT_SIZE
    shown = describe("u", profile, SYMBOLS, ACTIONS)
    assert (shown["events"], shown["holdings"]) == ({"trades": 1, "clicks": 5000}, ["A"])


def test_a_backdated_erasure_drops_exactly_what_came_before():
    events = [Trade("u", "A", "buy", at, str(at), 1.0) for at in range(1, 65)]
    events += [Click("u", "n", at, str(at)) for at in range(1, 65)]
    shown = describe("u", forget(compact(profile_of(events), ACTIONS), 1), SYMBOLS, ACTIONS)
    assert (shown["positions"], shown["events"]) == ({"A": 63}, {"trades": 63, "clicks": 63})


def test_an_id_on_another_day_or_symbol_is_another_trade():
    trades = [
        Trade("u", symbol, "buy", at, "7") for symbol, at in (("A", 1), ("B", 1), ("A", 86401), ("A", 2))
    ]
    first, other_symbol, other_day, repeat = map(identity_of, trades)
    assert first == repeat
    assert len({first, other_symbol, other_day}) == 3


def test_a_trade_and_a_click_may_share_an_id():
    assert identity_of(Trade("u", "A", "buy", 1, "7")) != identity_of(Click("u", "a", 1, "7"))
    assert identity_of(Click("u", "b", 2, "7")) == identity_of(Click("u", "a", 1, "7"))
