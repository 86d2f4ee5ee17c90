import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.events.keys import key_of
from models.events.types import Click, Trade
from models.users.history import describe
from models.users.profile import FACT_SIZE, MAX_READS, compact, fact_of, forget, identity_of, needs_compacting

SYMBOLS = {key_of(symbol): symbol for symbol in "AB"}
times = st.integers(1, 20).map(float)
trades = st.builds(
    Trade,
    st.just("u"),
    st.sampled_from("AB"),
    st.sampled_from(["buy", "sell", "watch"]),
    times,
    st.just(""),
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
        shuffled = compact(shuffled) if rng.random() < 0.3 else shuffled
    assert compact(shuffled) == compact(profile_of(events))
    assert describe("u", shuffled, SYMBOLS) == describe("u", profile_of(events), SYMBOLS)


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
        ("sell:100 buy:50", False),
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
    assert describe("u", profile_of(events), SYMBOLS)["holdings"] == ["A"] * held


def test_a_profile_stays_small_and_keeps_its_lifetime_counts():
    profile = fact_of(Trade("u", "A", "buy", 1, ""))
    for at in range(2, 5002):
        profile += fact_of(Click("u", f"n{at}", at, ""))
        profile = compact(profile) if needs_compacting(profile, 1) else profile
        assert len(profile) < 1.1 * MAX_READS * FACT_SIZE
    shown = describe("u", profile, SYMBOLS)
    assert (shown["events"], shown["holdings"]) == ({"trades": 1, "clicks": 5000}, ["A"])


def test_forgetting_drops_all_that_holds_any_of_the_past():
    events = [Trade("u", "A", "buy", 1, ""), Trade("u", "A", "buy", 9, ""), Trade("u", "B", "buy", 9, "")]
    assert forget(profile_of(events), 5) == profile_of(events[1:])
    assert forget(compact(profile_of(events)), 5) == profile_of(events[2:])


def test_a_trade_and_a_click_may_share_an_id():
    assert identity_of(Trade("u", "A", "buy", 1, "7")) != identity_of(Click("u", "a", 1, "7"))
    assert identity_of(Click("u", "b", 2, "7")) == identity_of(Click("u", "a", 1, "7"))
