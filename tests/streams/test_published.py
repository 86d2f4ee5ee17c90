import time

import numpy as np

from models.events.keys import key_of
from models.events.types import Rule
from streams.serving.withdrawals import Withdrawals
from streams.state.published import UNKNOWN, PublishedFeeds


def record(published, user, keys, at, active=True):
    return published.record([user], np.array([keys]), np.array([active]), at)[0]


def test_rows_survive_growth_removal_and_a_trip_through_redis():
    published = PublishedFeeds(2)
    records = {b"u%d" % n: record(published, f"u{n}", [n, -1], 1.0 + n) for n in range(3000)}
    for n in (0, 2999, 1500, 1500):
        published.remove(f"u{n}")
        records.pop(b"u%d" % n, None)
    heir = PublishedFeeds(2)
    heir.adopt(records)

    for table in (published, heir):
        found = dict(zip(table.user_ids, table.rows["keys"][:, 0].tolist(), strict=True))
        assert found == {name.decode(): int(name[1:]) for name in records}
    assert "u0" not in published


def test_a_refresh_does_not_make_a_user_active():
    published = PublishedFeeds(1)
    record(published, "u", [1], 10.0)
    record(published, "u", [2], 20.0, active=False)
    assert (published.rows["active"][0], published.rows["sent"][0]) == (10.0, 20.0)
    published.adopt({b"u": UNKNOWN})
    assert (published.rows["active"][0], published.rows["sent"][0]) == (10.0, 0.0)


def test_the_check_finds_exactly_the_stale_feeds():
    now = time.time()
    fine, corrected, barred, left, retracted = 1, 2, 3, 4, key_of("n")
    published, withdrawals = PublishedFeeds(2), Withdrawals()
    for user, keys, at in [
        ("fine", [fine, -1], now - 9),
        ("before the correction", [fine, corrected], now - 9),
        ("after the correction", [fine, corrected], now - 1),
        ("barred", [barred, fine], now),
        ("retracted", [fine, retracted], now),
        ("left the window", [left, fine], now - 9),
    ]:
        record(published, user, keys, at)
    published.adopt({b"rebuilt": UNKNOWN, b"another feed size": bytes(range(40))})
    withdrawals.corrected([corrected], now - 5)
    withdrawals.note_rule(Rule("retract", "n", 0.0), now - 5)

    def stale():
        is_stale = withdrawals.stale_test(np.array([fine, corrected, barred]), np.array([True, True, False]))
        return set(np.array(published.user_ids)[is_stale(published.rows)])

    expected = {"before the correction", "barred", "retracted", "rebuilt", "another feed size"}
    assert stale() == expected
    withdrawals.note_rule(Rule("restrict", "AAPL", 0.0), now - 5)
    assert stale() == expected | {"left the window"}
