import itertools
import math
import time

import pytest

from streams.runtime.throttle import LONGEST_REST, BackgroundThrottle, TimeShare


@pytest.mark.parametrize("lateness", [0, 0.02])
def test_work_gets_its_share_even_if_every_rest_ends_late(lateness):
    allowance, now = TimeShare(0.2), 100.0
    for _ in range(1000):
        rest = allowance.rest_after(now, now := now + 0.002)
        now += rest + lateness if rest > 0 else 0
    assert 1000 * 0.002 / (now - 100) == pytest.approx(0.2, rel=0.01)


def test_idle_time_is_not_saved_up_and_a_long_turn_is_not_paid_for_in_full():
    assert TimeShare(0.1).rest_after(100, 100.02) > 0.1
    assert TimeShare(0.1).rest_after(100, 110) == LONGEST_REST


@pytest.mark.parametrize(
    ("busy", "hurry_at", "rests"), [(True, math.inf, True), (True, 0, False), (False, math.inf, False)]
)
def test_a_thread_rests_only_while_events_arrive_and_there_is_time(monkeypatch, busy, hurry_at, rests):
    throttle, slept, clock = BackgroundThrottle(), [], itertools.count(100, 0.1)
    monkeypatch.setattr(time, "sleep", slept.append)
    monkeypatch.setattr(time, "monotonic", lambda: next(clock))
    if busy:
        throttle.busy(behind=False)
    throttle.pause_for_thread(hurry_at)()
    assert slept == ([pytest.approx(0.25)] if rests else [])
