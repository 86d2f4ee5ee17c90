import asyncio
import math
import sys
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
def test_a_thread_rests_only_while_events_arrive_and_there_is_time(run, monkeypatch, busy, hurry_at, rests):
    throttle, slept = BackgroundThrottle(), []
    monkeypatch.setattr(time, "sleep", slept.append)
    monkeypatch.setattr("streams.runtime.throttle.BUSY_SECONDS", math.inf)
    if busy:
        throttle.busy(behind=False)
    assert run(throttle.in_thread(lambda: sum(range(4)), hurry_at)) == 6
    assert bool(slept) == rests
    assert run(asyncio.to_thread(sys.getprofile)) is None
