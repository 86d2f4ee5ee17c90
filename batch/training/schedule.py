"""When the nightly job is due."""

from datetime import datetime
from zoneinfo import ZoneInfo

from croniter import croniter


def next_run(schedule: str, zone: str, after: float) -> float:
    """The first moment after `after` that the market's wall clock reaches a time in the cron schedule.

    A time that summer time skips comes an hour later, and one that it repeats counts once.
    """
    market = ZoneInfo(zone)
    times = croniter(schedule, datetime.fromtimestamp(after, market).replace(tzinfo=None))
    while (moment := float(times.get_next(datetime).replace(tzinfo=market).timestamp())) <= after:
        pass
    return moment
