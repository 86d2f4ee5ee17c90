"""Paging through a list that keeps changing, with no state on the server.

The first REMEMBERED stories are remembered one by one, so their order is free to change between pages. The
rest of the list is newest first, where one place in time says what has been shown.
"""

from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from models.arrays import Flags, Indices, Records, kernel
from models.ranking.index.key_table import row_of
from models.ranking.request import Context
from models.ranking.row_sets import add_rows, has_row, has_rows
from models.ranking.users import reads_of

REMEMBERED = 200
_KEY = np.dtype("<i8")


class PagePosition(Struct, frozen=True, gc=False, array_like=True):
    """How far a reader has come."""

    # Articles' keys, not threads': workers that met a thread's articles in another order give it another id.
    shown: bytes = b""
    # Of the part that is newest first: when its first story was published, and its last one's time and key.
    passed: tuple[float, float, int] | None = None

    def __post_init__(self) -> None:
        if len(self.shown) % _KEY.itemsize:
            raise ValueError("a key is cut short")

    @property
    def is_full(self) -> bool:
        return len(self.shown) >= REMEMBERED * _KEY.itemsize

    def after(self, entries: Records, rows: Indices, *, newest_first: bool) -> "PagePosition":
        """Once a page of these rows has been shown."""
        keys = entries["key"][rows]
        shown = self.shown if self.is_full else self.shown + keys.astype(_KEY).tobytes()
        if not newest_first:
            return PagePosition(shown)
        times = entries["published"][rows].tolist()
        return PagePosition(shown, (self.passed[0] if self.passed else times[0], times[-1], int(keys[-1])))


@dataclass(frozen=True)
class EarlierPagesFilter:
    """It must be the last filter: what the others let through tells what earlier pages held."""

    position: PagePosition
    explanation = "Its thread was on an earlier page."

    def exclude(self, context: Context, excluded: Records) -> None:
        index, live = context.window.index, context.window.live
        threads = index.entries["thread"][live]
        rows = [row_of(index.rows, key) for key in np.frombuffer(self.position.shown, _KEY).tolist()]
        earlier = np.isin(threads, index.entries["thread"][[row for row in rows if row >= 0]])
        if self.position.passed:
            first, last, last_key = self.position.passed
            times = index.entries["published"][live]
            passed = (times > last) | ((times == last) & (index.entries["key"][live] <= last_key))
            earlier |= passed
            for user in range(len(excluded)) if self.position.is_full else ():
                # What they have read since is filtered out now, but was not when its page was made.
                read = np.isin(live, reads_of(context.users.interests, user)["row"])
                shown = passed & (times <= first) & (read | ~has_rows(excluded, user, live))
                add_rows(excluded, live[np.isin(threads, threads[shown])], slice(user, user + 1))
        add_rows(excluded, live[earlier])


@kernel
def has_more(pages: Indices, live: Indices, entries: Records, excluded: Records) -> Flags:
    """For each user, whether the filters leave an article of a thread that their page lacks."""
    more = np.zeros(len(pages), np.bool_)
    for user, page in enumerate(pages):
        for row in live:
            if page[0] >= 0 and not has_row(excluded, user, row):
                more[user] = True
                for shown in page:
                    more[user] &= shown < 0 or entries[shown]["thread"] != entries[row]["thread"]
                if more[user]:
                    break
    return more
