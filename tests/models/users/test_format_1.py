import struct

import pytest

from models.events.keys import key_of
from models.events.types import Trade
from models.users.corporate_actions import CorporateActions
from models.users.description import describe
from models.users.format_1 import from_format_1
from models.users.profile import compact, fact_of

READ, WATCH, BUY, SELL, OPEN, CLOSE, OLD_READS = range(7)


def shown(sums, *later):
    """Each sum is a kind, its first and last time, its quantity and its count."""
    stored = b"".join(
        struct.pack("<qddqIB", key_of("A"), first, last, round(quantity * 1e6), count, kind)
        for kind, first, last, quantity, count in sums
    )
    profile, actions = from_format_1(stored) + b"".join(map(fact_of, later)), CorporateActions()
    views = [
        describe("u", each, {key_of("A"): "A"}, actions) for each in (profile, compact(profile, actions))
    ]
    assert views[0] == views[1]
    return views[0]


@pytest.mark.parametrize(
    ("sums", "positions"),
    [
        ([(BUY, 1, 1, 10.5, 1), (BUY, 1, 1, 10.5, 1)], {"A": 21}),
        ([(BUY, 1, 9, 100, 5), (SELL, 2, 8, 60, 3)], {"A": 40}),
        ([(BUY, 1, 1, 10, 1), (SELL, 2, 8, 50, 3), (BUY, 5, 5, 45, 1)], {"A": 5}),
        ([(BUY, 1, 5, 1.000004, 12), (SELL, 6, 6, 1, 1)], {}),
        ([(BUY, 1, 5, 100, 2), (CLOSE, 6, 6, 0, 1)], {}),
        ([(BUY, 1, 9, 100, 2), (CLOSE, 6, 6, 0, 1)], {"A": None}),
        ([(OPEN, 1, 9, 0, 2), (CLOSE, 2, 6, 0, 2)], {"A": None}),
        ([(WATCH, 1, 9, 0, 2)], {}),
    ],
)
def test_sums_become_positions(sums, positions):
    profile = shown(sums)
    assert (profile["positions"], profile["events"]["trades"]) == (positions, sum(each[-1] for each in sums))


def test_reads_are_kept_and_later_trades_add_on():
    sums = [(READ, 1, 7, 0, 3), (OLD_READS, 0, 1, 0, 50), (BUY, 1, 9, 100, 5)]
    profile = shown(sums, Trade("u", "A", "sell", 10, "t", 30))
    assert (profile["events"], profile["articles_read"]) == ({"trades": 6, "clicks": 53}, 1)
    assert profile["positions"] == {"A": 70}
