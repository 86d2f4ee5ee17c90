"""A batch of feeds, and their JSON."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from msgspec import Struct, json

from models.arrays import Floats, Indices, Keys
from models.events.times import rfc3339
from models.events.types import Article
from models.ranking.feed.reasons import Reason, Reasons

LONGEST_TITLE = 1000
MOST_TAILS = 1 << 17
_RECORD = b'{"user_id":%b,%b,"items":[%b]}'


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


class Heads(dict[int, bytes]):
    """An item's JSON up to its score, by its row of `articles`."""

    def __init__(self, articles: Sequence[Article | None]) -> None:
        self.articles = articles

    def __missing__(self, row: int) -> bytes:
        article = self.article(row)
        fields = json.encode({"article_id": article.id, "title": article.title[:LONGEST_TITLE]})
        head = self[row] = fields[:-1] + b',"score":'
        return head

    def article(self, row: int) -> Article:
        article = self.articles[row]
        assert article, "only an article that has arrived can be live"
        return article


class Tails(dict[int, bytes]):
    """An item's JSON after its score, by its ground. Reasons recur, so each is worded once."""

    def __init__(self, reasons: Reasons) -> None:
        self._reasons = reasons

    def __missing__(self, ground: int) -> bytes:
        if len(self) >= MOST_TAILS:
            self.clear()
        tail = self[ground] = b',"reason":%b},' % json.encode(self._reasons.of(ground))
        return tail


@dataclass(frozen=True)
class Feeds:
    """The arrays have shape (users, size), and a short feed is padded with -1 in `keys` and `rows`."""

    user_ids: Sequence[str]
    model: str
    generated_at: float
    keys: Keys
    rows: Indices  # Of `heads`.
    scores: Floats
    grounds: Keys
    heads: Heads
    tails: Tails

    def encode(self, seq: int, users: Sequence[int] | None = None) -> list[bytes]:
        """Each user's Feed as JSON, or only those at the given places.

        It is joined from pieces that are already encoded, which is about twice as fast as encoding it whole.
        """
        places = np.arange(len(self.user_ids)) if users is None else np.array(users, int)
        rows = self.rows[places]
        shown = rows >= 0
        pieces = [b""] * (3 * np.count_nonzero(shown))
        if pieces:
            scores = self.scores[places][shown].astype(np.float64).round(4)
            pieces[0::3] = map(self.heads.__getitem__, rows[shown].tolist())
            pieces[1::3] = json.encode(scores.tolist())[1:-1].split(b",")
            pieces[2::3] = map(self.tails.__getitem__, self.grounds[places][shown].tolist())
        stamp = json.encode({"seq": seq, "generated_at": rfc3339(self.generated_at), "model": self.model})[
            1:-1
        ]
        bounds = pairwise([0, *(3 * shown.sum(axis=1).cumsum()).tolist()])
        return [
            _RECORD % (json.encode(self.user_ids[user]), stamp, b"".join(pieces[start:end])[:-1])
            for user, (start, end) in zip(places.tolist(), bounds, strict=True)
        ]

    def decoded(self, seq: int = 0) -> list[Feed]:
        return [json.decode(record, type=Feed) for record in self.encode(seq)]

    def article_ids(self, user: int) -> list[str]:
        return [self.heads.article(row).id for row in self.rows[user].tolist() if row >= 0]
