"""A broker's export of positions, one to a row, as a record for each account."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from models.errors import InputError
from models.events.columns import END_OF_DAY
from models.events.expressions import Document
from models.events.json_text import parse_json
from models.events.records import PositionRecord
from models.events.symbols import canonical
from models.events.table_rows import TableRows
from models.tables.headings import plain
from models.tables.reader import Row

_DAY = 86400
_NO_SECURITY = re.compile(r"\bcash\b|\btotal\b|pending|money market|现金|资金", re.IGNORECASE)
_AS_OF = re.compile(r"as (?:of|at):? (?:(?P<clock>[0-9]{1,2}:[0-9]{2}[^,]*), )?(?P<date>.+)", re.IGNORECASE)


def account_records(rows: TableRows, user: str | None, saved_at: float) -> Iterator[tuple[int, Document]]:
    """`user` owns every row, if given. With no date in a column or a title, it is as of `saved_at`.

    A bad row raises InputError, since an account without it would say that the position is flat.
    """
    if "symbol" not in rows.columns:  # Each row is a whole account already.
        for row, ours in rows:
            if ours:
                yield row.line, ours | {"positions": parse_json((ours["positions"] or "[]").encode())}
        return
    found = [(row, ours) for row, ours in rows if ours and _is_position(rows, row, ours)]
    is_dated = _has_snapshot_dates(rows, [ours for _, ours in found])
    undated_at = _time_in_title(rows, saved_at) or saved_at
    accounts: dict[tuple[str, float], list[tuple[int, Document]]] = defaultdict(list)
    for row, ours in found:
        try:
            owner = user or ours["user_id"]
            if not owner:
                raise InputError("user_id: missing")
            at = _row_time(rows, row, ours, saved_at) if is_dated else undated_at
            accounts[owner, at].append((row.line, _position(ours)))
        except InputError as error:
            raise InputError(f"line {row.line}: {error}") from None
    for (owner, at), lines in accounts.items():
        yield lines[0][0], {"user_id": owner, "at": at, "positions": [position for _, position in lines]}


def _is_position(rows: TableRows, row: Row, ours: Document) -> bool:
    """Exports also list cash, sweeps and unsettled activity. CASH with a quantity is a stock."""
    symbol, is_sized = ours["symbol"] or "", ours["quantity"] is not None
    ours["symbol"] = symbol.strip("*")  # Stars point to a footnote.
    is_other = _NO_SECURITY.search(symbol or " ".join(row.cells)) and not (is_sized and symbol == "CASH")
    if is_other or not (is_sized or re.fullmatch(r"[A-Z0-9][-./A-Z0-9]*", symbol)):
        rows.skip(row)
        return False
    return True


def _position(ours: Document) -> Document:
    if not isinstance(quantity := ours["quantity"], int | float):
        raise InputError("quantity: not a number")
    try:
        canonical(str(ours["symbol"] or ""))
    except InputError as error:
        raise InputError(f"symbol: {error}") from None
    position = {name: ours[name] for name in PositionRecord.__struct_fields__ if ours.get(name) is not None}
    is_short = str(ours.get("direction")).lower() in ("short", "sell", "空")
    return position | {"quantity": -abs(quantity)} if is_short else position


def _time_heading(rows: TableRows) -> str:
    found = rows.columns.get("at")
    return plain(rows.table.header.cells[found[0]]) if found else ""


def _has_snapshot_dates(rows: TableRows, positions: list[Document]) -> bool:
    """A column headed Date may hold when each lot was bought. Then no day has the whole account."""
    if _time_heading(rows) not in ("date", "日期"):
        return "at" in rows.columns
    days: dict[str, dict[float, set[str]]] = defaultdict(lambda: defaultdict(set))
    for ours in positions:
        days[ours["user_id"]][ours["at"]].add(ours["symbol"])
    return all(len(held) == 1 or _mostly_carried_over(list(held.values())) for held in days.values())


def _mostly_carried_over(days: list[set[str]]) -> bool:
    carried = sum(len(before & after) for before, after in pairwise(days))
    return 2 * carried >= sum(map(len, days[:-1]))


def _row_time(rows: TableRows, row: Row, ours: Document, saved_at: float) -> float:
    if ours["at"] is None:
        raise InputError("at: missing")
    at = rows.time(ours["at"]) if isinstance(ours["at"], str) else float(ours["at"])
    if _time_heading(rows) in END_OF_DAY.split() and ":" not in row.cells[rows.columns["at"][0]]:
        return _end_of_day(at, saved_at)
    return at


def _time_in_title(rows: TableRows, saved_at: float) -> float | None:
    """As in "Positions for account ...123 as of 04:00 PM ET, 2026/06/30"."""
    for title in rows.table.titles:
        if match := _AS_OF.search(", ".join(filter(None, title.cells)).replace("of, ", "of ")):
            text = " ".join(filter(None, (match["date"], match["clock"])))
            with suppress(InputError):
                return rows.time(text) if ":" in text else _end_of_day(rows.time(text), saved_at)
    return None


def _end_of_day(midnight: float, saved_at: float) -> float:
    """A day's statement includes that day's trades."""
    return max(midnight, min(midnight + _DAY - 1, saved_at))
