"""The audit trail of the demo with no servers: the latest records, in memory."""

import time
from collections import deque
from typing import Any, NamedTuple

from batch.audit.reach import Reach, recipients_of, rows_about
from batch.audit.reader import delivery_of
from batch.audit.records import entries_of, rows_of

MOST_RECORDS = 20_000


class _SentRecord(NamedTuple):
    topic: str
    user_id: str
    value: bytes
    at: int  # Unix milliseconds.


class MemoryReports:
    """A `BatchReports`. Its readers run in other threads, so each takes a copy of the records."""

    def __init__(self) -> None:
        self._records: deque[_SentRecord] = deque(maxlen=MOST_RECORDS)

    def record(self, topic: str, user_id: str, value: bytes, at: float | None = None) -> None:
        self._records.append(_SentRecord(topic, user_id, value, int(1000 * (at or time.time()))))

    def trail(self, user_id: str, start: float, end: float) -> tuple[list[dict[str, Any]], list[str]]:
        theirs = [
            delivery_of(each.topic, each.value, each.at)
            for each in self._records.copy()
            if each.user_id == user_id and start <= each.at / 1000 < end
        ]
        return list(entries_of(rows_of(theirs))), []

    def reach(self, article_id: str, since: float) -> Reach:
        records = (each for each in self._records.copy() if each.at / 1000 >= since)
        deliveries = (delivery_of(each.topic, each.value, each.at) for each in records)
        return Reach(recipients_of(rows_about(article_id, deliveries)), [])

    def experiments(self) -> object:
        """The demo runs none."""
        return []
