"""From producers' records to events.

Errors name the field and the cause but never the value, since they reach the logs.
"""

import re
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import cast, get_args
from zoneinfo import ZoneInfo

from xxhash import xxh3_64_hexdigest

from models.errors import InputError
from models.events.mapping import record_reader
from models.events.records import (
    MAX_ID_LENGTH,
    MAX_SECONDS_AHEAD,
    ClickRecord,
    ControlRecord,
    NewsRecord,
    TradeRecord,
)
from models.events.settings import SIDES, EventSettings
from models.events.symbols import canonical
from models.events.times import seconds
from models.events.types import Action, Click, Control, News, Retraction, Side, Trade

_ACTIONS = get_args(Action)
_MAX_QUANTITY = 1e15
_MAX_EXACT_FLOAT = 2.0**53
_MAX_INTEGER_ID = 10**MAX_ID_LENGTH
# A space parts two tickers, except in "NASDAQ: AAPL" and "AAPL US Equity".
_TICKER = re.compile(r"[^\s,;|，；、:]+(?:: ?[^\s,;|，；、]+| [A-Z]{2} Equity\b)?", re.IGNORECASE)


class Decoder:
    """Each method takes a record's bytes, its place in its source, and when Kafka received it.

    The place is the identity of a trade or click that has no id. The time received, in Unix seconds,
    stands in for a missing `updated_at`, or a control's missing `at`.
    """

    def __init__(self, settings: EventSettings, clock: Callable[[], float] = time.time) -> None:
        self._clock = clock
        self._zone = ZoneInfo(settings.time_zone)
        self._read_news = record_reader(NewsRecord, settings.news)
        self._read_trade = record_reader(TradeRecord, settings.trades)
        self._read_click = record_reader(ClickRecord, settings.clicks)
        self._read_control = record_reader(ControlRecord, settings.controls)
        self._news_has_ids = settings.news.get("id") != ""
        words = {side: side for side in SIDES} | settings.sides
        self._sides: dict[str | int, Side] = {
            word.casefold(): cast(Side, side) for word, side in words.items()
        }

    def news(self, value: bytes, place: str, received: float) -> News | Retraction:
        record = self._read_news(value)
        if record.retracted:
            return Retraction(self._news_id(record), self._time_or(None, received, "updated_at"))
        if record.title is None:
            raise InputError("title: missing")
        return News(
            id=self._news_id(record),
            published_at=self._time(record.published_at, "published_at"),
            title=record.title,
            body=record.body or "",
            tickers=_tickers(record.tickers or ()),
            url=record.url or "",
            source=record.source or "",
            updated_at=self._time_or(record.updated_at, received, "updated_at"),
        )

    def trade(self, value: bytes, place: str, received: float) -> Trade:
        record = self._read_trade(value)
        side = self._sides.get(record.side) or self._sides.get(str(record.side).strip().casefold())
        if side is None:
            raise InputError("side: not buy, sell or watch, nor a word listed under [events.sides]")
        return Trade(
            _id(record.user_id, "user_id"),
            _symbol(record.symbol),
            side,
            self._time(record.at, "at"),
            place if record.id in (None, "") else _id(record.id, "id"),
            None if record.quantity is None else _quantity(record.quantity, side),
        )

    def click(self, value: bytes, place: str, received: float) -> Click:
        record = self._read_click(value)
        return Click(
            _id(record.user_id, "user_id"),
            _id(record.article_id, "article_id"),
            self._time(record.at, "at"),
            place if record.id in (None, "") else _id(record.id, "id"),
        )

    def control(self, value: bytes, place: str, received: float) -> Control:
        record = self._read_control(value)
        action = record.action.strip().lower()
        if action not in _ACTIONS:
            raise InputError(f"action: not one of {', '.join(_ACTIONS)}")
        names_symbol = action in ("restrict", "unrestrict")
        subject = _symbol(record.symbol) if names_symbol else _id(record.user_id, "user_id")
        if action == "erase" and received > 0:
            received += 0.001  # Kafka rounds down, and an event of the same millisecond must go too.
        return Control(cast(Action, action), subject, self._time_or(record.at, received, "at"))

    def _news_id(self, record: NewsRecord) -> str:
        if self._news_has_ids:
            return _id(record.id, "id")
        # Made from the story and not its place, so that a wire's repeat of it is the same story.
        published_at = self._time(record.published_at, "published_at")
        return xxh3_64_hexdigest(f"{published_at:.3f}\n{record.title or record.body}".encode())

    def _time(self, value: str | float | None, field: str) -> float:
        if value is None:
            raise InputError(f"{field}: missing")
        try:
            moment = seconds(value, self._zone)
        except InputError as error:
            raise InputError(f"{field}: {error}") from None
        if moment > self._clock() + MAX_SECONDS_AHEAD:
            raise InputError(
                f"{field}: over 5 minutes in the future; check the producer's clock and [events] time_zone"
            )
        return moment

    def _time_or(self, value: str | float | None, received: float, field: str) -> float:
        if value not in (None, ""):
            return self._time(value, field)
        # Producers set Kafka's timestamps too, and one from the future would outrank every later version.
        now = self._clock()
        return received if 0 <= received <= now + MAX_SECONDS_AHEAD else now


def _id(value: str | float | None, field: str) -> str:
    if isinstance(value, str):
        if value and not value.isspace():
            return value
    elif value is not None:
        # A table with gaps turns a column of ids into floats, so 7.0 is 7.
        limit = _MAX_INTEGER_ID if isinstance(value, int) else _MAX_EXACT_FLOAT
        if abs(value) < limit and value == int(value):
            return str(int(value))
        raise InputError(f"{field}: a numeric id must be whole and exact; send it as a string")
    raise InputError(f"{field}: missing or empty")


def _symbol(value: str | int | None) -> str:
    if value is None:
        raise InputError("symbol: missing")
    try:
        return canonical(str(value))
    except InputError as error:
        raise InputError(f"symbol: {error}") from None


def _tickers(value: Iterable[str | int | None]) -> tuple[str, ...]:
    symbols = []
    for ticker in _TICKER.findall(value) if isinstance(value, str) else filter(None, value):
        # Tickers are only hints to the linker: a story is not lost for one that cannot be read.
        with suppress(InputError):
            symbols.append(canonical(str(ticker)))
    return tuple(dict.fromkeys(symbols))


def _quantity(value: float | str, side: Side) -> float | None:
    if isinstance(value, float) and 0 <= value <= _MAX_QUANTITY:
        return value
    if value == "":
        return None
    try:
        quantity = float(value)
    except ValueError:
        raise InputError("quantity: not a number") from None
    if not abs(quantity) <= _MAX_QUANTITY:
        raise InputError(f"quantity: not a number up to {_MAX_QUANTITY:.0e}")
    if quantity < 0 and side != "sell":  # Some ledgers sign their sales.
        raise InputError("quantity: only a sale's may be negative")
    return abs(quantity)
