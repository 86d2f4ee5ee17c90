"""What `check` reports of a file's events."""

from collections import Counter

from models.events.kinds import repeat_key
from models.events.times import rfc3339
from models.events.types import Activity, Control, Event, News, PreferenceChange


class EventSummary:
    def __init__(self) -> None:
        self.count = 0
        self.symbols: set[str] = set()
        self._users: set[str] = set()
        self._identities: set[tuple[str, object]] = set()
        self.remarks: Counter[str] = Counter()
        self._first, self._last = float("inf"), 0.0

    def add(self, event: Event) -> None:
        self.count += 1
        if isinstance(event, News):
            self.symbols.update(event.tickers)
            self._note(("", event.id), event.published_at, repeat="corrections")
        elif isinstance(event, PreferenceChange):
            self._users.add(event.user_id)
            self.remarks["preferences"] += 1
        elif isinstance(event, Activity):
            self._users.add(event.user_id)
            self.symbols.update(event.symbols)
            self._note((event.user_id, repeat_key(event)), event.at, repeat="duplicates")
        else:
            self.symbols.update(
                [event.subject] if isinstance(event, Control) and "restrict" in event.action else []
            )
            self.remarks[event.action if isinstance(event, Control) else "retractions"] += 1

    def counts(self) -> dict[str, int | str]:
        sizes = {"users": len(self._users), "symbols": len(self.symbols), **self.remarks}
        span = {"from": rfc3339(self._first), "to": rfc3339(self._last)} if self._identities else {}
        return {"events": self.count, **{name: size for name, size in sizes.items() if size}, **span}

    def _note(self, identity: tuple[str, object], at: float, repeat: str) -> None:
        self.remarks[repeat] += identity in self._identities
        self._identities.add(identity)
        self._first, self._last = min(self._first, at), max(self._last, at)
