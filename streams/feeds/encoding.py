"""Feeds as the JSON records of the `recommendations` topic."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

import numpy as np
from msgspec import Struct, json

from models.events.times import rfc3339
from models.ranking.feeds import LONGEST_TITLE, Feeds
from models.ranking.reasons.wording import Reason

MOST_FRAGMENTS = 1 << 17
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


class FeedEncoder:
    """Joins feeds from cached fragments of JSON, which is about twice as fast as encoding them whole."""

    def __init__(self) -> None:
        self._cached_for: tuple[object, object] = None, None

    def encode(self, feeds: Feeds, seq: int, users: Sequence[int] | None = None) -> list[bytes]:
        """Each user's Feed, or only those at the given places in the batch."""
        self._follow(feeds)
        user_ids, rows, scores, codes = feeds.users.user_ids, feeds.rows, feeds.scores, feeds.reason_codes
        if users is not None:
            places = np.array(users, int)
            user_ids = [user_ids[user] for user in users]
            rows, scores, codes = rows[places], scores[places], codes[places]
        shown = rows >= 0
        counts = shown.sum(axis=1).tolist()
        pieces = [b""] * (3 * sum(counts))
        if pieces:
            rounded = np.rint(scores[shown] * np.float64(1e4)) / 1e4
            pieces[0::3] = map(self._before_score.__getitem__, rows[shown].tolist())
            pieces[1::3] = json.encode(rounded.tolist())[1:-1].split(b",")
            pieces[2::3] = map(self._after_score.__getitem__, codes[shown].tolist())
        fields = {"seq": seq, "generated_at": rfc3339(feeds.generated_at), "model": feeds.model}
        common = json.encode(fields)[1:-1]
        bounds = pairwise(accumulate(counts, initial=0))
        return [
            _RECORD % (json.encode(user_id), common, b"".join(pieces[3 * start : 3 * end])[:-1])
            for user_id, (start, end) in zip(user_ids, bounds, strict=True)
        ]

    def _follow(self, feeds: Feeds) -> None:
        """Drop the fragments that a model swap or a renumbering of rows has made wrong."""
        articles, reasons = feeds.articles, feeds.reasons

        def before_score(row: int) -> bytes:
            article = articles[row]
            assert article, "only an article that has arrived can be live"
            fields = json.encode({"article_id": article.id, "title": article.title[:LONGEST_TITLE]})
            return fields[:-1] + b',"score":'

        if self._cached_for[0] is not articles:
            self._before_score = _Fragments(before_score)
        if self._cached_for[1] is not reasons:
            self._after_score = _Fragments(lambda code: b',"reason":%b},' % json.encode(reasons.of(code)))
        self._cached_for = articles, reasons


def decode_feeds(feeds: Feeds, seq: int = 0) -> list[Feed]:
    """The feeds as a consumer of the topic would read them."""
    return [json.decode(record, type=Feed) for record in FeedEncoder().encode(feeds, seq)]


class _Fragments(dict[int, bytes]):
    def __init__(self, make: Callable[[int], bytes]) -> None:
        self._make = make

    def __missing__(self, key: int) -> bytes:
        if len(self) >= MOST_FRAGMENTS:
            self.clear()
        fragment = self[key] = self._make(key)
        return fragment
