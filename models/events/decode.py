"""From producers' records to events.

Errors name the field and the cause but never the value, since they reach the logs.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from math import inf
from typing import Any, cast, get_args
from zoneinfo import ZoneInfo

import msgspec
from xxhash import xxh3_64_hexdigest

from models.errors import InputError
from models.events.amounts import holdings_of, traded_quantity
from models.events.fields import flag_of, headline_of, id_of, items_of, money_of, tickers_of, word_of
from models.events.json_text import parse_json
from models.events.kinds import NEWS, EventKind
from models.events.listings import Listings
from models.events.mapping import MAPPED_PREFIX, RecordMapper
from models.events.preferences import preference_values
from models.events.quantities import ratio_of
from models.events.records import (
    ACTION_FIELDS,
    MAX_RECORD_BYTES,
    MAX_SECONDS_AHEAD,
    MAX_SHOWN,
    MUTE_TARGETS,
    REFUSED_FIELDS,
    USER_ACTIONS,
    ClickRecord,
    ControlRecord,
    ImpressionRecord,
    NewsRecord,
    PositionRecord,
    PositionsRecord,
    TradeRecord,
)
from models.events.rules import CORPORATE_ACTIONS
from models.events.settings import EventSettings
from models.events.sides import SIDES, SKIP, SideWords
from models.events.times import seconds
from models.events.types import (
    AccountSnapshot,
    Action,
    Click,
    Control,
    Impression,
    News,
    PreferenceChange,
    PreferenceValue,
    Priority,
    Retraction,
    Side,
    Trade,
)

# Takes a record's bytes, its place in its source, and when Kafka received it. Gives the events in it.
Decode = Callable[[bytes, str, float], list[Any]]

MAX_SECONDS_ANNOUNCED = 366 * 86400.0  # How far ahead a split, a rename or an erasure may be dated.
_PRIORITIES: dict[str, Priority] = {word: word for word in get_args(Priority)}


class Decoder:
    """Has a method for each kind of record. `of` gives the whole way from bytes to events.

    The place is the identity of a trade or click that has no id. The time received, in Unix seconds,
    stands in for a missing `updated_at`, or a control's missing `at`.
    """

    def __init__(
        self,
        settings: EventSettings,
        listings: Listings | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.settings = settings
        self.listings = listings or Listings()  # A worker replaces them with those of each new model.
        self._clock = clock
        self._zone = ZoneInfo(settings.time_zone)
        self._market = settings.market
        self._decimal_comma = settings.decimal_mark == ","
        self._news_has_ids = settings.paths(NEWS).get("id") != ""
        self.sides = SideWords(settings.sides)

    def of(self, kind: EventKind) -> Decode:
        """A record gives no event if it is skipped, and several if it holds an array."""
        paths, event_of = self.settings.paths(kind), getattr(self, kind.decoder)
        mapper, unmapped = RecordMapper(kind, paths, self.sides), RecordMapper(kind, {}, self.sides)
        in_our_shape = msgspec.json.Decoder(kind.record).decode

        def decode(value: bytes, place: str, received: float) -> list[Any]:
            if len(value) > MAX_RECORD_BYTES:
                raise InputError(f"the record is too large: over {MAX_RECORD_BYTES // 1024} KiB")
            is_ours = not paths or value.startswith(MAPPED_PREFIX)
            if is_ours and b'"__' not in value:  # Debezium marks a flattened delete with "__deleted".
                try:
                    return [event_of(in_our_shape(value), place, received)]
                except (ValueError, RecursionError):
                    pass  # The slower way reads other shapes too, or else says what is wrong.
            records = (unmapped if is_ours else mapper).records(parse_json(value, repair=kind is NEWS))
            if len(records) == 1:
                return [event_of(records[0], place, received)]
            return [
                event_of(record, f"{index}/{place}", received and received + index * 1e-6)
                for index, record in enumerate(records)
            ]

        return decode

    def news(self, record: NewsRecord, place: str, received: float) -> News | Retraction:
        if record.retracted and flag_of(record.retracted, "retracted"):
            with suppress(InputError):  # A retraction is never refused for its time.
                received = self._time(record.updated_at, "updated_at") or received
            return Retraction(self._news_id(record), self._time_or(None, received, "updated_at"))
        title = record.title
        if record.body and (not title or title.isspace()):
            title = headline_of(record.body)
        if title is None:
            raise InputError("title: missing")
        return News(
            id=self._news_id(record),
            published_at=self._time(record.published_at, "published_at"),
            title=title,
            body=record.body or "",
            tickers=tickers_of(record.tickers, self._ticker) if record.tickers else (),
            url=record.url or "",
            source=record.source or "",
            updated_at=self._time_or(record.updated_at, received, "updated_at"),
            priority=_PRIORITIES.get(word_of(record.priority), "normal"),
            language=word_of(record.language).replace("_", "-"),
            entitlement="" if record.entitlement in (None, "") else id_of(record.entitlement, "entitlement"),
            undated=record.updated_at in (None, ""),
        )

    def trade(self, record: TradeRecord, place: str, received: float) -> Trade:
        side = self.sides.meaning(record.side)
        if side is None or side == SKIP:
            raise InputError(f"side: not one of {', '.join(SIDES)}, nor a word listed under [events.sides]")
        quantity, exact_quantity = traded_quantity(record.quantity, side, self._decimal_comma)
        return Trade(
            id_of(record.user_id, "user_id"),
            self._traded_symbol(record),
            cast(Side, side),
            self._time(record.at, "at"),
            place if record.id in (None, "") else id_of(record.id, "id"),
            quantity,
            None if record.price is None else money_of(record.price, self._decimal_comma),
            exact_quantity,
        )

    def snapshot(self, record: PositionsRecord, place: str, received: float) -> AccountSnapshot:
        positions = holdings_of(record.positions, self._traded_symbol, self._decimal_comma)
        at = self._time(record.at, "at")
        said = [(holding.symbol, holding.quantity, holding.value) for holding in positions]
        id_ = xxh3_64_hexdigest(f"{at:.6f}{said}".encode())
        return AccountSnapshot(id_of(record.user_id, "user_id"), positions, at, id_)

    def click(self, record: ClickRecord, place: str, received: float) -> Click:
        return Click(
            id_of(record.user_id, "user_id"),
            id_of(record.article_id, "article_id"),
            self._time(record.at, "at"),
            place if record.id in (None, "") else id_of(record.id, "id"),
            "" if record.feed_id in (None, "") else id_of(record.feed_id, "feed_id"),
        )

    def impression(self, record: ImpressionRecord, place: str, received: float) -> Impression:
        shown = items_of(record.article_ids, "article_ids", MAX_SHOWN)
        return Impression(
            id_of(record.user_id, "user_id"),
            tuple([id_of(article_id, "article_ids") for article_id in shown]),
            self._time(record.at, "at"),
            place if record.id in (None, "") else id_of(record.id, "id"),
            "" if record.feed_id in (None, "") else id_of(record.feed_id, "feed_id"),
        )

    def control(self, record: ControlRecord, place: str, received: float) -> Control | PreferenceChange:
        word = _action(record)
        if word in USER_ACTIONS:
            return self._preference_change(word, record, place, received)
        action = cast(Action, word)
        if action in ("pin", "unpin"):
            return self._pin(action, record, place, received)
        names_symbol = "symbol" in ACTION_FIELDS[action][0]
        subject = self._symbol(record.symbol) if names_symbol else id_of(record.user_id, "user_id")
        if action in CORPORATE_ACTIONS:
            at = self._time(record.at, "at", MAX_SECONDS_ANNOUNCED)
            to = self._symbol(record.to, "to") if action == "rename" else ""
            ratio = str(ratio_of(1 if record.ratio in (None, "") else record.ratio))
            return Control(action, subject, at, to, ratio, _sequence(place))
        if record.at not in (None, ""):
            ahead = MAX_SECONDS_ANNOUNCED if action == "erase" else MAX_SECONDS_AHEAD
            return Control(action, subject, self._time(record.at, "at", ahead))
        if action == "erase" and received > 0:
            received += 0.001  # Kafka rounds down, and an event of the same millisecond must go too.
        at = self._time_or(None, received, "at")
        return Control(action, subject, at, sequence=_sequence(place), undated=True)

    def _pin(self, action: Action, record: ControlRecord, place: str, received: float) -> Control:
        undated, ends = record.at in (None, ""), action == "pin" and record.until not in (None, "")
        return Control(
            action,
            id_of(record.article_id, "article_id"),
            self._time_or(record.at, received, "at"),
            sequence=_sequence(place) if undated else 0,
            undated=undated,
            symbol="" if record.symbol in (None, "") else self._symbol(record.symbol),
            until=self._time(record.until, "until", inf) if ends else 0.0,
        )

    def _preference_change(
        self, action: str, record: ControlRecord, place: str, received: float
    ) -> PreferenceChange:
        values: tuple[tuple[str, PreferenceValue], ...] = (
            preference_values(record)
            if action == "preferences"
            else ((self._muted(record), action == "mute"),)
        )
        at = self._time_or(record.at, received, "at")
        sequence = _sequence(place) if record.at in (None, "") else 0
        id_ = xxh3_64_hexdigest(msgspec.json.encode((at, sequence, values)))
        return PreferenceChange(id_of(record.user_id, "user_id"), values, at, id_, sequence)

    def _muted(self, record: ControlRecord) -> str:
        given = [name for name in MUTE_TARGETS if getattr(record, name) not in (None, "")]
        if given == ["symbol"]:
            return f"symbol:{self._symbol(record.symbol)}"
        if given == ["source"]:
            return f"source:{id_of(record.source, 'source').strip()}"
        if given == ["article_id"]:
            return f"article_id:{id_of(record.article_id, 'article_id')}"
        raise InputError(f"action: a mute or unmute takes exactly one of {', '.join(MUTE_TARGETS)}")

    def _traded_symbol(self, record: TradeRecord | PositionRecord) -> str:
        if record.exchange is None and record.isin is None:
            return self._symbol(record.symbol)
        hints = record.exchange, record.isin, record.currency
        told = [hint[:60] if isinstance(hint, str) else None for hint in hints]
        return self._symbol(record.symbol, "symbol", *told)

    def _symbol(
        self,
        value: str | int | None,
        field: str = "symbol",
        exchange: str | None = None,
        isin: str | None = None,
        currency: str | None = None,
    ) -> str:
        if value is None:
            raise InputError(f"{field}: missing")
        try:
            return self.listings.symbol(str(value), exchange, isin, currency, self._market)
        except InputError as error:
            raise InputError(f"{field}: {error}") from None

    def _ticker(self, text: str) -> str:
        return self.listings.ticker(text, self._market)

    def _news_id(self, record: NewsRecord) -> str:
        if self._news_has_ids or record.id is not None:
            return id_of(record.id, "id")
        # Made from the story and not its place, so that a wire's repeat of it is the same story.
        published_at = self._time(record.published_at, "published_at")
        return xxh3_64_hexdigest(f"{published_at:.3f}\n{record.title or record.body}".encode())

    def _time(self, value: str | float | None, field: str, ahead: float = MAX_SECONDS_AHEAD) -> float:
        if value is None:
            raise InputError(f"{field}: missing")
        try:
            moment = seconds(value, self._zone, self.settings.date_order)
        except InputError as error:
            raise InputError(f"{field}: {error}") from None
        if moment > (now := self._clock()) + ahead:
            if moment > now + 10 * MAX_SECONDS_ANNOUNCED:
                raise InputError(
                    f"{field}: many years in the future, so it is a placeholder or no time at all"
                )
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


def _action(record: ControlRecord) -> str:
    action = record.action.strip().lower()
    if action not in ACTION_FIELDS:
        raise InputError(f"action: not one of {', '.join(ACTION_FIELDS)}")
    for name in ACTION_FIELDS[action][0]:
        if getattr(record, name) in (None, ""):
            raise InputError(f"{name}: missing")
    for name in REFUSED_FIELDS[action]:
        if getattr(record, name) not in (None, ""):
            raise InputError(f"{name}: {action} takes none, and would apply more widely than it says")
    return action


def _sequence(place: str) -> int:
    """A place ends in the record's offset or line number."""
    number = place.rpartition(":")[2]
    return int(number) if number.isdecimal() and len(number) < 19 else 0
