"""One user as an operator sees them: their feed, alerts and audit trail, each item with its path."""

from collections.abc import Sequence
from typing import Any

from msgspec import to_builtins

from models.alerts.history import PastAlert
from models.engine import Engine
from models.events.times import rfc3339
from models.ranking.request import Request
from streams.feeds.encoding import decode_feeds
from streams.http.console.entities import PathDescriber, name_of

RECORDS_PER_PAGE = 20

Json = dict[str, Any]


def user_view(engine: Engine, request: Request, profile: Json | None) -> Json:
    """`profile` describes the request's one user, or is None if they are unknown."""
    [feed] = to_builtins(decode_feeds(engine.recommend(request)))
    symbols = [*profile["symbols"], *profile["mutes"]["symbols"]] if profile else []
    graph = engine.model.graph
    return {
        "profile": profile,
        "opted_out": engine.controls.opted_out(feed["user_id"]),
        "variant": feed["variant"],
        "items": _with_steps(engine, feed["items"]),
        "names": {symbol: name_of(graph, f"stock:{symbol}") for symbol in symbols if graph.lists(symbol)},
    }


def alerts_view(engine: Engine, history: Sequence[PastAlert]) -> list[Json]:
    """Newest first. Unlike the API's list, it keeps those that were recalled."""
    alerts = [
        to_builtins(past.alert) | {"at": rfc3339(past.at), "recalled": past.recalled}
        for past in reversed(history)
        if past.alert
    ]
    return _with_steps(engine, alerts)


def trail_view(engine: Engine, entries: Sequence[Json], about: str, start: int) -> Json:
    """A page of entries, newest first. `about` keeps only the items with that id, or that in their title."""
    records = []
    for entry in reversed(entries):
        placed = (item | {"place": place} for place, item in enumerate(entry["items"], start=1))
        items = [item for item in placed if _is_about(item, about)]
        if items or not about:
            records.append(entry | {"items": items})
    page = records[start : start + RECORDS_PER_PAGE]
    _with_steps(engine, [item for record in page for item in record["items"] if "reason" in item])
    return {
        "records": page,
        "start": start,
        "total": len(records),
        "previous": max(start - RECORDS_PER_PAGE, 0) if start else None,
        "next": start + RECORDS_PER_PAGE if start + RECORDS_PER_PAGE < len(records) else None,
    }


def _is_about(item: Json, about: str) -> bool:
    return item["article_id"] == about or about.casefold() in item.get("title", "").casefold()


def _with_steps(engine: Engine, items: list[Json]) -> list[Json]:
    paths = PathDescriber(engine.model.graph, (item["reason"]["path"] for item in items))
    for item in items:
        item["steps"] = paths.steps(item["reason"]["path"])
    return items
