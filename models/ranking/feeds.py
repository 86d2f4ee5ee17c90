"""A batch of feeds, and their JSON."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, lru_cache

import numpy as np
from msgspec import Raw, Struct, json

from models.arrays import Floats, Indices, Keys
from models.events.types import Article
from models.ranking.reasons import Reason, Reasons

LONGEST_TITLE = 1000


class Item(Struct, gc=False):
    article_id: str
    title: str
    score: float
    reason: Reason


class Feed(Struct, gc=False):
    """A record of the `recommendations` topic."""

    user_id: str
    seq: int
    generated_at: str
    model: str
    items: list[Item]


class Writer:
    """Makes one model's feeds into JSON. Reasons recur, so each is worded and encoded once."""

    def __init__(self, version: str, reasons: Reasons) -> None:
        self.version = version
        self.encode = json.Encoder().encode
        self.reason = lru_cache(1 << 17)(lambda ground: Raw(self.encode(reasons.of(ground))))


@dataclass(frozen=True)
class Feeds:
    """The arrays have shape (users, size), and a short feed is padded with -1 in `keys` and `rows`."""

    user_ids: Sequence[str]
    keys: Keys
    rows: Indices  # Of `articles`.
    scores: Floats
    grounds: Keys
    articles: Sequence[Article | None]
    generated_at: float
    writer: Writer

    def article_ids(self, user: int) -> list[str]:
        return [
            article.id for row in self.rows[user].tolist() if row >= 0 and (article := self.articles[row])
        ]

    def encode(self, seq: int, users: Sequence[int] | None = None) -> list[bytes]:
        """The records of all the users, or of those at the given places."""
        articles, reason, encode, version = (
            self.articles,
            self.writer.reason,
            self.writer.encode,
            self.writer.version,
        )
        generated_at = datetime.fromtimestamp(self.generated_at, UTC).isoformat(timespec="milliseconds")
        rows, scores, grounds = self._lists
        records = []
        for user in range(len(self.user_ids)) if users is None else users:
            items = [
                Item(article.id, article.title[:LONGEST_TITLE], score, reason(ground))  # type: ignore[arg-type]
                for row, score, ground in zip(rows[user], scores[user], grounds[user], strict=True)
                if row >= 0 and (article := articles[row])
            ]
            records.append(encode(Feed(self.user_ids[user], seq, generated_at, version, items)))
        return records

    def decoded(self, seq: int = 0) -> list[Feed]:
        return [json.decode(record, type=Feed) for record in self.encode(seq)]

    @cached_property
    def _lists(self) -> tuple[list[list[int]], list[list[float]], list[list[int]]]:
        return self.rows.tolist(), self.scores.astype(np.float64).round(4).tolist(), self.grounds.tolist()
