"""Feeds as the JSON records of the `recommendations` topic."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

import numpy as np
from msgspec import Struct, json
from xxhash import xxh3_64_hexdigest

from models.events.times import rfc3339
from models.experiments.interleaving import TEAMS
from models.ranking.feeds import Feeds
from streams.feeds.items import Item, headline_at

MOST_FRAGMENTS = 1 << 17
DEFAULT_VARIANT = "default"
_RECORD = b'{"user_id":%b,"feed_id":"%b",%b,"items":[%b]}'


class Feed(Struct, gc=False, kw_only=True, omit_defaults=True):
    """A record of the `recommendations` topic."""

    user_id: str
    feed_id: str
    seq: int
    generated_at: str
    model: str
    variant: str
    holdout: bool = False
    rerank_skipped: bool = False
    items: list[Item]
    teams: list[str | None] | None = None  # If two rankers were interleaved, whose pick each item is.


def feed_id(user_id: str, seq: int) -> str:
    return xxh3_64_hexdigest(user_id.encode(), seq)


class FeedEncoder:
    """Joins feeds from cached fragments of JSON, which is about twice as fast as encoding them whole."""

    def __init__(self) -> None:
        self._cached_for: tuple[object, object] = None, None

    def encode(self, feeds: Feeds, seq: int, users: Sequence[int] | None = None) -> list[bytes]:
        """Each user's Feed, or only those at the given places in the batch. Call it before any await."""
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
        fields |= {name: True for name in ("holdout", "rerank_skipped") if getattr(feeds, name)}
        common = json.encode(fields | {"variant": feeds.variant or DEFAULT_VARIANT})[1:-1]
        bounds = pairwise(accumulate(counts, initial=0))
        items = (b"".join(pieces[3 * start : 3 * end])[:-1] for start, end in bounds)
        records = [
            _RECORD % (json.encode(user_id), feed_id(user_id, seq).encode(), common, own)
            for user_id, own in zip(user_ids, items, strict=True)
        ]
        if feeds.teams is None:
            return records
        teams = np.array([*TEAMS, None])[feeds.teams if users is None else feeds.teams[places]].tolist()
        return [
            b'%b,"teams":%b}' % (record[:-1], json.encode(own[:count]))
            for record, own, count in zip(records, teams, counts, strict=True)
        ]

    def _follow(self, feeds: Feeds) -> None:
        """Drop the fragments that a model swap, new links or a renumbering of rows has made wrong."""
        articles, index, reasons = feeds.articles, feeds.index, feeds.reasons

        def before_score(row: int) -> bytes:
            return json.encode(headline_at(index, row))[:-1] + b',"score":'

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
