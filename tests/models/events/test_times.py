from datetime import UTC, datetime, timedelta, timezone
from email.utils import format_datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.errors import InputError
from models.events.times import date_order_of, rfc3339, seconds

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
        int(OPENING) * 10**6,
        int(OPENING) * 10**9,
        str(int(OPENING) * 10**9),
        20260302093000,
        202603020930,
        20260302093000000,
        "20260302T093000",
        "20260302T0930",
        "20260302T013000Z",
        "20260302-01:30:00.000",  # FIX, which is always in UTC.
        "20260302;093000",
        "20260302 93000",
        "2026-03-02, 09:30:00",
        "2026-03-01;20:30:00 EST",
        "20260301  20:30:00 US/Eastern",
        "2026-03-02T09:30:00+08:00[Asia/Shanghai]",
        "2026-03-02 09:30:00 CST",  # The configured zone's own abbreviation.
        "2026-03-02 09:30:00 GMT+8",
        "2026.03.02 09:30",
        "02.03.2026 09:30",
        "2026年3月2日 09:30",
        "02-Mar-2026 09:30:00",
        "Mar 1, 2026 8:30 PM ET",
        "March 2, 2026 at 9:30 am",
        "Mon Mar 02 01:30:00 +0000 2026",
        f"/Date({OPENING * 1000:.0f}+0800)/",
    ],
)
def test_every_form_of_one_moment(value):
    assert seconds(value, SHANGHAI) == OPENING


@pytest.mark.parametrize(
    ("value", "order", "day"),
    [
        (20260302, None, "2026-03-02"),
        (20260302.0, None, "2026-03-02"),
        ("03/23/2026", None, "2026-03-23"),
        ("23/03/2026", None, "2026-03-23"),
        ("03/03/2026", None, "2026-03-03"),
        ("03/02/2026", "mdy", "2026-03-02"),
        ("3/2/26 12:00 AM", "dmy", "2026-02-03"),
        ("03/24/2026 as of 03/23/2026", None, "2026-03-23"),
    ],
)
def test_dates_in_either_order(value, order, day):
    assert rfc3339(seconds(value, UTC, order)) == f"{day}T00:00:00.000Z"


def test_a_column_shows_its_order_by_a_day_past_the_twelfth():
    assert date_order_of(["03/02/2026", "03/23/2026 09:30", ""]) == "mdy"
    assert date_order_of(["03/02/2026"]) is date_order_of(["23/03/2026", "03/23/2026"]) is None


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("03/02/2026", "date_order"),
        ("26/03/02", "date_order"),
        (46083.6, "spreadsheet"),
        ("144048", "time of day"),
        (20261345, "no date"),
        ("2026-03-02 09:30:00 CST", "zone"),
    ],
)
def test_a_refusal_names_the_true_cause(value, cause):
    with pytest.raises(InputError, match=cause):
        seconds(value, UTC)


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
