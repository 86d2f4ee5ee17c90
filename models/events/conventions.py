"""What producers' records say in the usual ways, without a mapping for it.

A field that the mapping names, even as "", is left to the mapping.
"""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from models.events.expressions import Document, getter, is_expression, objects_along
from models.events.sides import SKIP, SideWords
from models.tables.headings import Vocabulary, find_columns

# Completes our fields from the producer's record, and says whether it is an event at all.
Convention = Callable[[Document, Document], bool]

MARKET_KEYS: Vocabulary = {
    "exchange": """listingexchange primaryexchange exchange securityexchange exchangecode mic market 交易市场
        交易所 市场""",
    "isin": "isin isincode",
    "currency": "currencypriceshare currencyprimary pricecurrency tradingcurrency instrumentcurrency",
}
_STATUS_KEYS: Vocabulary = {
    "status": "action op operation status pubstatus eventtype",
    "flag": "deleted isdeleted removed isremoved isretracted",
}
_NAME_KEYS: Vocabulary = {"name": "event eventname eventtype", "type": "type", "anonymous": "anonymousid"}

_WITHDRAWN = re.compile(r"(?:\w+[.:_ ])?(?:delete|remove|retract|kill|withdraw|cancel)(?:d|n|ed|led)?", re.I)
_OPENED = re.compile("click|open|read|tap|点击|阅读", re.IGNORECASE)
_NOT_OPENED = re.compile("impression|show|display|expos|render|dismiss|hid|(?:list|feed).?view|曝光", re.I)
_TIME_OF_DAY = re.compile(r"[0-9]{1,2}:[0-9]{2}.{0,24}|[0-9]{5,6}")
_DATE_AND_TIME = (("日期", "时间"), ("Date", "Time"), ("date", "time"), ("DATE", "TIME"))


def conventions_for(topic: str, paths: Mapping[str, str], sides: SideWords) -> list[Convention]:
    time_field = "published_at" if topic == "news" else "at"
    conventions = [_with_time_of_day(time_field, paths.get(time_field, ""))]
    if topic == "news" and "retracted" not in paths:
        conventions.append(_with_retraction(max(_steps(paths, "id"), _steps(paths, "title"), key=len)))
    if topic == "trades":
        conventions += [_only_trades(sides), _with_market(paths)]
    if topic == "clicks" and "where" not in paths:
        conventions.append(_only_opens)
    return list(filter(None, conventions))


def joined_time(first: Any, second: Any) -> Any:
    """A date and a time of day, in either order. If they are not that, the first."""
    for day, clock in ((first, second), (second, first)):
        if day and ":" not in str(day) and len(str(day)) >= 8 and _TIME_OF_DAY.fullmatch(str(clock)):
            return first if str(day).isdecimal() and len(str(day)) > 8 else f"{day} {clock}"
    return first


def _steps(paths: Mapping[str, str], field: str) -> list[str]:
    path = paths.get(field, "")
    return [] if is_expression(path) else path.split(".")[:-1]


def _key_finder(vocabulary: Vocabulary) -> Callable[[tuple[str, ...]], list[tuple[str, str]]]:
    """Our name for each of an object's keys that has one. A producer's objects have few shapes."""

    @lru_cache(maxsize=256)
    def find(keys: tuple[str, ...]) -> list[tuple[str, str]]:
        columns = find_columns(keys, vocabulary, {})
        return [(name, keys[position]) for name, found in columns.items() for position in found]

    return find


_market_keys, _status_keys, _name_keys = map(_key_finder, (MARKET_KEYS, _STATUS_KEYS, _NAME_KEYS))


def _with_time_of_day(field: str, path: str) -> Convention | None:
    """TradeDate has TradeTime beside it."""
    pairs = (*_DATE_AND_TIME, *((time, date) for date, time in _DATE_AND_TIME))
    other = next((path.replace(this, that) for this, that in pairs if this in path), None)
    if other is None or is_expression(path):
        return None
    get_other = getter(other)

    def complete(theirs: Document, ours: Document) -> bool:
        if (found := get_other(theirs)) is not None:
            ours[field] = joined_time(ours.get(field), found)
        return True

    return complete


def _with_retraction(steps: list[str]) -> Convention:
    def complete(theirs: Document, ours: Document) -> bool:
        for inner in objects_along(theirs, steps):
            for name, key in _status_keys(tuple(inner)):
                value = inner[key]
                if name == "flag" and value in (True, "true", "True", "1", "Y"):
                    ours["retracted"] = True
                if name == "status" and isinstance(value, str) and _WITHDRAWN.fullmatch(value[:40]):
                    ours["retracted"] = True
        return True

    return complete


def _with_market(paths: Mapping[str, str]) -> Convention:
    steps = _steps(paths, "symbol")

    def complete(theirs: Document, ours: Document) -> bool:
        for inner in reversed(objects_along(theirs, steps)) if steps else (theirs,):
            for name, key in reversed(_market_keys(tuple(inner))):  # The best is the last to be written.
                if name not in paths and inner[key]:
                    ours[name] = inner[key]
        return True

    return complete


def _only_trades(sides: SideWords) -> Convention:
    """A statement also lists dividends, fees and movements of cash."""

    def is_trade(theirs: Document, ours: Document) -> bool:
        if not isinstance(word := ours.get("side"), str | int):
            return True
        meaning = sides.meaning(word)
        names_no_stock = ours.get("symbol", True) in ("", None) and not ours.get("quantity")
        return meaning != SKIP and not (meaning is None and names_no_stock)

    return is_trade


def _only_opens(theirs: Document, ours: Document) -> bool:
    """An analytics stream also has impressions, events about other things, and visitors who are no user."""
    if not (keys := _name_keys(tuple(theirs))):
        return True
    said = {name: theirs[key] for name, key in reversed(keys)}
    if said.get("anonymous") and ours.get("user_id") is None and theirs.get("userId") is None:
        return False
    name = said.get("name") or said.get("type")
    if not isinstance(name, str):
        return True
    if _OPENED.search(name):
        return ours.get("article_id") is not None or bool(re.search("article|story|news", name, re.I))
    return ours.get("article_id") is not None and not _NOT_OPENED.search(name)
