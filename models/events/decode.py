"""From producers' records to events.

Errors name the field and the cause but never the value, since they reach the logs.
"""

import re
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from decimal import Decimal
from functools import reduce
from math import copysign, fsum
from typing import Any, cast, get_args
from zoneinfo import ZoneInfo

from xxhash import xxh3_64_hexdigest

from models.errors import InputError
from models.events.kinds import EVENT_KINDS, NEWS, EventKind
from models.events.mapping import record_reader
from models.events.quantities import EXACT, MAX_QUANTITY, decimal_text, quantity_of, ratio_of
from models.events.records import (
    ACTION_FIELDS,
    MAX_ID_LENGTH,
    MAX_SECONDS_AHEAD,
    REFUSED_FIELDS,
    ClickRecord,
    ControlRecord,
    NewsRecord,
    PositionRecord,
    PositionsRecord,
    TradeRecord,
)
from models.events.rules import CORPORATE_ACTIONS
from models.events.settings import SIDES, EventSettings
from models.events.symbols import canonical
from models.events.times import seconds
from models.events.types import (
    AccountSnapshot,
    Action,
    Click,
    Control,
    Holding,
    News,
    Priority,
    Retraction,
    Side,
    Trade,
)

Decode = Callable[[bytes, str, float], Any]

MAX_SECONDS_ANNOUNCED = 366 * 86400.0  # How far ahead a split, a rename or an erasure may be dated.
_PRIORITIES: dict[str, Priority] = {word: word for word in get_args(Priority)}
_MAX_MONEY = 1e30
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
        self._read: dict[type, Callable[[bytes], Any]] = {
            kind.record: record_reader(kind.record, settings.paths(kind)) for kind in EVENT_KINDS
        }
        self._news_has_ids = settings.paths(NEWS).get("id") != ""
        words: dict[str, str] = {**{side: side for side in SIDES}, **settings.sides}
        self._sides: dict[str | int, Side] = {
            word.casefold(): cast(Side, side) for word, side in words.items()
        }

    def of(self, kind: EventKind) -> Decode:
        decode: Decode = getattr(self, kind.decoder)
        return decode

    def news(self, value: bytes, place: str, received: float) -> News | Retraction:
        record: NewsRecord = self._read[NewsRecord](value)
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
            priority=_PRIORITIES.get(_word(record.priority), "normal"),
            language=_word(record.language).replace("_", "-"),
            entitlement="" if record.entitlement in (None, "") else _id(record.entitlement, "entitlement"),
            undated=record.updated_at in (None, ""),
        )

    def trade(self, value: bytes, place: str, received: float) -> Trade:
        record: TradeRecord = self._read[TradeRecord](value)
        side = self._sides.get(record.side) or self._sides.get(str(record.side).strip().casefold())
        if side is None:
            raise InputError(f"side: not one of {', '.join(SIDES)}, nor a word listed under [events.sides]")
        quantity, exact_quantity = _traded(record.quantity, side)
        return Trade(
            _id(record.user_id, "user_id"),
            _symbol(record.symbol),
            side,
            self._time(record.at, "at"),
            place if record.id in (None, "") else _id(record.id, "id"),
            quantity,
            None if record.price is None else _money(record.price),
            exact_quantity,
        )

    def snapshot(self, value: bytes, place: str, received: float) -> AccountSnapshot:
        record: PositionsRecord = self._read[PositionsRecord](value)
        positions, at = _holdings(record.positions), self._time(record.at, "at")
        said = [(holding.symbol, holding.quantity, holding.value) for holding in positions]
        id_ = xxh3_64_hexdigest(f"{at:.6f}{said}".encode())
        return AccountSnapshot(_id(record.user_id, "user_id"), positions, at, id_)

    def click(self, value: bytes, place: str, received: float) -> Click:
        record: ClickRecord = self._read[ClickRecord](value)
        return Click(
            _id(record.user_id, "user_id"),
            _id(record.article_id, "article_id"),
            self._time(record.at, "at"),
            place if record.id in (None, "") else _id(record.id, "id"),
        )

    def control(self, value: bytes, place: str, received: float) -> Control:
        record: ControlRecord = self._read[ControlRecord](value)
        action = _action(record)
        names_symbol = "symbol" in ACTION_FIELDS[action][0]
        subject = _symbol(record.symbol) if names_symbol else _id(record.user_id, "user_id")
        if action in CORPORATE_ACTIONS:
            at = self._time(record.at, "at", MAX_SECONDS_ANNOUNCED)
            to = _symbol(record.to, "to") if action == "rename" else ""
            ratio = str(ratio_of(1 if record.ratio in (None, "") else record.ratio))
            return Control(action, subject, at, to, ratio, _sequence(place))
        if record.at not in (None, ""):
            ahead = MAX_SECONDS_ANNOUNCED if action == "erase" else MAX_SECONDS_AHEAD
            return Control(action, subject, self._time(record.at, "at", ahead))
        if action == "erase" and received > 0:
            received += 0.001  # Kafka rounds down, and an event of the same millisecond must go too.
        at = self._time_or(None, received, "at")
        return Control(action, subject, at, sequence=_sequence(place), undated=True)

    def _news_id(self, record: NewsRecord) -> str:
        if self._news_has_ids:
            return _id(record.id, "id")
        # Made from the story and not its place, so that a wire's repeat of it is the same story.
        published_at = self._time(record.published_at, "published_at")
        return xxh3_64_hexdigest(f"{published_at:.3f}\n{record.title or record.body}".encode())

    def _time(self, value: str | float | None, field: str, ahead: float = MAX_SECONDS_AHEAD) -> float:
        if value is None:
            raise InputError(f"{field}: missing")
        try:
            moment = seconds(value, self._zone)
        except InputError as error:
            raise InputError(f"{field}: {error}") from None
        if moment > self._clock() + ahead:
            limit = "5 minutes" if ahead == MAX_SECONDS_AHEAD else "a year"
            raise InputError(
                f"{field}: over {limit} in the future; check the producer's clock and [events] time_zone"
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


def _symbol(value: str | int | None, field: str = "symbol") -> str:
    if value is None:
        raise InputError(f"{field}: missing")
    try:
        return canonical(str(value))
    except InputError as error:
        raise InputError(f"{field}: {error}") from None


def _tickers(value: Iterable[str | int | None]) -> tuple[str, ...]:
    symbols = []
    for ticker in _TICKER.findall(value) if isinstance(value, str) else filter(None, value):
        # Tickers are only hints to the linker: a story is not lost for one that cannot be read.
        with suppress(InputError):
            symbols.append(canonical(str(ticker)))
    return tuple(dict.fromkeys(symbols))


def _action(record: ControlRecord) -> Action:
    action = record.action.strip().lower()
    if action not in ACTION_FIELDS:
        raise InputError(f"action: not one of {', '.join(ACTION_FIELDS)}")
    for name in ACTION_FIELDS[action][0]:
        if getattr(record, name) in (None, ""):
            raise InputError(f"{name}: missing")
    for name in REFUSED_FIELDS[action]:
        if getattr(record, name) not in (None, ""):
            raise InputError(f"{name}: {action} takes none, and would apply more widely than it says")
    return cast(Action, action)


def _sequence(place: str) -> int:
    """A place ends in the record's offset or line number."""
    number = place.rpartition(":")[2]
    return int(number) if number.isdecimal() and len(number) < 19 else 0


def _word(hint: Any) -> str:
    return hint.strip().lower()[:35] if isinstance(hint, str) else ""


def _money(hint: Any) -> float | None:
    try:
        amount = abs(float(hint))
    except (TypeError, ValueError, OverflowError):
        return None
    return amount if 0 < amount < _MAX_MONEY else None


def _traded(value: float | str | None, side: Side) -> tuple[float | None, str]:
    """The quantity, and its digits if a float cannot hold them all."""
    if isinstance(value, float) and 0 <= value <= MAX_QUANTITY:
        return value, ""
    if value is None or value == "":
        return None, ""
    signed = quantity_of(value)
    if signed < 0 and side not in ("sell", "short"):  # Some ledgers sign their sales.
        raise InputError("quantity: only a sale's may be negative")
    quantity = signed.copy_abs()
    return float(quantity), "" if quantity_of(float(quantity)) == quantity else decimal_text(quantity)


def _holdings(positions: list[PositionRecord]) -> tuple[Holding, ...]:
    """Lines of one symbol, such as tax lots, add up."""
    lines: dict[str, list[tuple[Decimal, float | None]]] = {}
    for number, position in enumerate(positions):
        try:
            line = quantity_of(position.quantity), _money(position.value)
            lines.setdefault(_symbol(position.symbol), []).append(line)
        except InputError as error:
            raise InputError(f"positions[{number}].{error}") from None
    holdings = []
    for symbol, lots in sorted(lines.items()):
        total = reduce(EXACT.add, (quantity for quantity, _ in lots))
        if abs(total) > MAX_QUANTITY:
            raise InputError(f"positions: the quantities of one symbol add up to over {MAX_QUANTITY:.0e}")
        values = [copysign(value, quantity) for quantity, value in lots if value]
        if total:
            value = abs(fsum(values)) if len(values) == len(lots) else None
            holdings.append(Holding(symbol, decimal_text(total), value))
    return tuple(holdings)
