"""A profile as HTTP and `replay` show it."""

import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from models.events.records import PREFERENCE_FIELDS
from models.events.times import rfc3339
from models.users.corporate_actions import CorporateActions
from models.users.facts import FACT, PREFERENCE, READ_TALLY, about_positions, counts_of, ends_of
from models.users.history import histories_of
from models.users.preferences import preferences_of
from models.users.profile import without_repeats
from models.users.shares import ONE


def symbol_keys(profile: bytes) -> list[int]:
    facts = np.frombuffer(profile, FACT)
    keys: list[int] = np.unique(facts["key"][about_positions(facts) & (facts["key"] != 0)]).tolist()
    return keys


def event_count(profile: bytes) -> int:
    """Trades and clicks, over the user's lifetime."""
    return int(counts_of(np.frombuffer(profile, FACT)).sum()) if profile else 0


def describe(
    user_id: str, profile: bytes, symbols: Mapping[int, str], actions: CorporateActions
) -> dict[str, Any]:
    """`symbols` gives the symbol of each of `symbol_keys`."""
    facts = without_repeats(np.frombuffer(profile, FACT))
    facts, preferences = facts[facts["kind"] < PREFERENCE], preferences_of(profile, actions, time.time())
    chosen = {name: getattr(preferences, name) for name in PREFERENCE_FIELDS}
    counts, clicked = counts_of(facts), facts["kind"] <= READ_TALLY
    history = histories_of([profile], actions, time.time())
    names = [actions.symbols.get(key) or symbols[key] for key in history.positions["key"].tolist()]
    positions = dict(sorted(zip(names, history.positions, strict=True), key=lambda pair: pair[0]))
    held = {symbol: _quantity(position) for symbol, position in positions.items() if position["held"]}
    return {
        "user_id": user_id,
        "events": {"trades": int(counts[about_positions(facts)].sum()), "clicks": int(counts[clicked].sum())},
        "holdings": list(held),
        "positions": held,
        "watching": [symbol for symbol, position in positions.items() if position["watched"]],
        "symbols": {
            symbol: {"trades": int(position["events"]), "last_at": rfc3339(position["last"])}
            for symbol, position in positions.items()
        },
        "articles_read": len(history.readings),
        "last_active_at": rfc3339(ends_of(facts).max()) if len(facts) else None,
        "mutes": {name: sorted(getattr(preferences, name)) for name in ("symbols", "sources", "article_ids")},
        "preferences": {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in chosen.items()
            if value not in (None, ())
        },
    }


def _quantity(position: Any) -> int | float | None:
    if np.isnan(position["quantity"]):
        return None
    whole, fraction = int(position["whole"]), int(position["fraction"])
    return (whole * ONE + fraction) / ONE if fraction else whole
