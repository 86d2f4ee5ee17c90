from datetime import UTC, datetime, timedelta, timezone
from email.utils import format_datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.errors import InputError
from models.events.times import rfc3339, seconds

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)
SHANGHAI = ZoneInfo("Asia/Shanghai")
OPENING = datetime(2026, 3, 2, 9, 30, tzinfo=SHANGHAI).timestamp()


@pytest.mark.parametrize(
    "value",
    [
        "2026-03-02T09:30:00+08:00",
        "2026-03-02T01:30:00Z",
        "2026-03-02t01:30:00z",
        "2026-03-02T01:30:00.000000000Z",
        "2026-03-02 01:30:00 UTC",
        "2026-03-02 09:30:00 +0800",
        "2026-03-02T09:30:00",
        " 2026-03-02 09:30 ",
        "2026/3/2 9:30:00",
        "20260302093000",
        "Mon, 02 Mar 2026 01:30:00 GMT",
        "Mon, 02 Mar 2026 01:30:00 -0000",
        "Sun, 1 Mar 2026 20:30:00 EST",
        "02 Mar 2026 09:30 +0800 (CST)",
        "Mon, 02 Mar 2026 09:30:00",
        OPENING,
        int(OPENING),
        int(OPENING * 1000),
        f"{OPENING:.0f}",
        f"{OPENING * 1000:.0f}",
    ],
)
def test_every_form_of_one_moment(value):
    assert seconds(value, SHANGHAI) == OPENING


def test_a_leap_second_is_a_time():
    assert seconds("2016-12-31T23:59:60Z", UTC) == seconds("2016-12-31T23:59:59Z", UTC)


def test_a_time_with_no_zone_follows_daylight_saving():
    new_york = ZoneInfo("America/New_York")
    assert rfc3339(seconds("2026-01-05 09:30", new_york)) == "2026-01-05T14:30:00.000Z"
    assert rfc3339(seconds("2026-07-06 09:30", new_york)) == "2026-07-06T13:30:00.000Z"


@pytest.mark.parametrize(
    "value",
    [
        "",
        "yesterday",
        "NaN",
        float("nan"),
        -1,
        -(10**400),
        "1969-12-31T23:59:59Z",
        "0001-01-01T00:00:00",
        "2026-02-30T00:00:00Z",
        "2026-03-02T25:00:00Z",
        "03/02/2026 09:30",  # March or February?
        "Mon, 02 Mar 2026 09:30:00 JST",  # Python would drop the zone that it does not know.
        "Mon, 02 Mar 2026 09:30:00 +9900",
    ],
    ids=lambda value: str(value)[:32],
)
def test_impossible_and_ambiguous_times_are_refused(value):
    with pytest.raises(InputError):
        seconds(value, SHANGHAI)


@seeded
@given(st.integers(200_000_000, 4_000_000_000), st.integers(-720, 840))
def test_all_formats_agree_at_any_offset(unix, minutes):
    moment = datetime.fromtimestamp(unix, timezone(timedelta(minutes=minutes)))
    forms = [moment.isoformat(), format_datetime(moment), unix, unix * 1000, str(unix), rfc3339(unix)]
    assert {seconds(form, SHANGHAI) for form in forms} == {unix}


@seeded
@given(st.text() | st.text("0123456789-:TZ+ ./") | st.floats() | st.integers())
def test_anything_is_refused_or_a_finite_time(value):
    try:
        assert 0 <= seconds(value, SHANGHAI) < float("inf")
    except InputError:
        return
