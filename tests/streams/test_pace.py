import pytest

from streams.pace import LONGEST_REST, Allowance


@pytest.mark.parametrize("lateness", [0, 0.02])
def test_work_gets_its_share_even_if_every_rest_ends_late(lateness):
    allowance, now = Allowance(0.2), 100.0
    for _ in range(1000):
        rest = allowance.rest_after(now, now := now + 0.002)
        now += rest + lateness if rest > 0 else 0
    assert 1000 * 0.002 / (now - 100) == pytest.approx(0.2, rel=0.01)


def test_idle_time_is_not_saved_up_and_a_long_turn_is_not_paid_for_in_full():
    assert Allowance(0.1).rest_after(100, 100.02) > 0.1
    assert Allowance(0.1).rest_after(100, 110) == LONGEST_REST
