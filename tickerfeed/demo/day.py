"""The demo's events. The day is the same on every run, moved so that it has just ended."""

import time
from collections.abc import Iterator
from itertools import groupby

from msgspec.structs import replace

from models.events.files import Events
from models.events.kinds import KIND_OF
from models.events.types import Activity, Click, News, Trade
from models.graph.master import Master
from tickerfeed.sample import market_stories, simulate
from tickerfeed.sample.stories import SOURCE

Event = News | Activity

USERS = 400
# Stocks with little news of their own, so that the feeds show the graph at work.
INVESTORS = {"demo-us": "TSM", "demo-cn": "002466.SZ"}
# A fund, whose news is its constituents', and a producer that the price of oil moves.
INVESTORS |= {"demo-fund": "SIMT", "demo-oil": "COP"}
HOLDER, FUND_HOLDER = "demo-us", "demo-fund"  # Both are exposed to the breaking story.

_HOURS = 8
_QUIET_SECONDS = 20 * 60  # Since the day's last story, so that none of them is still due an alert.
_TICKS_A_SECOND = 5


def trading_day(master: Master) -> Events:
    day = simulate(master, users=USERS, articles=400, trades=1600, clicks=1500, start=0, hours=_HOURS)
    news = sorted([*day.news, *market_stories(0, _HOURS)], key=_time_of)
    start = int(time.time()) - _QUIET_SECONDS - _HOURS * 3600
    return Events(
        [replace(s, published_at=s.published_at + start, updated_at=s.updated_at + start) for s in news],
        [replace(trade, at=trade.at + start) for trade in day.trades],
        [replace(click, at=click.at + start) for click in day.clicks],
    )


def purchase(user_id: str) -> Trade:
    return Trade(user_id, INVESTORS[user_id], "buy", time.time(), f"demo-{time.time_ns()}", 100)


def trivial_story() -> News:
    return _story("demo-trivia", "TSMC to present at an investor conference", "TSMC will speak on Thursday.")


def breaking_story() -> News:
    title = "TSMC halts production and cuts its full-year forecast after a power cut"
    return _story("demo-breaking", title, "TSMC expects to resume within days.")


def _story(story_id: str, title: str, lead: str) -> News:
    now, body = time.time(), f"{lead} This story is simulated and none of it happened."
    return News(story_id, now, f"[Simulated] {title}", body, source=SOURCE, updated_at=now)


def reading(user_id: str, story: News) -> Click:
    return Click(user_id, story.id, time.time(), f"demo-{story.id}")


def live_market(master: Master) -> Iterator[tuple[float, list[Event]]]:
    """The events from now on, without end, in small batches. Each comes with the time when it is due."""
    while True:
        sizes = {"articles": 200, "trades": 3000, "clicks": 18_000}
        ahead = simulate(master, users=USERS, **sizes, start=time.time(), hours=0.25)
        events: list[Event] = [*ahead.news, *ahead.trades, *ahead.clicks]
        events.sort(key=_time_of)
        for tick, batch in groupby(events, key=lambda event: int(_time_of(event) * _TICKS_A_SECOND)):
            yield (tick + 1) / _TICKS_A_SECOND, list(batch)


def _time_of(event: Event) -> float:
    return event.published_at if isinstance(event, News) else event.at


def topic_of(event: Event) -> str:
    return KIND_OF[type(event)].name
