"""Shows the latest version of each thread, in the place that its best-scoring article won."""

import numpy as np

from models.arrays import Indices, Records, leaf
from models.ranking.index.articles import ArticleIndex
from models.ranking.index.snapshot import WindowSnapshot
from models.ranking.row_sets import has_row


def newer_versions(window: WindowSnapshot) -> Indices:
    """For each row of the index, the next newer live row of its thread, or -1."""
    entries = window.index.entries
    threads = entries["thread"][window.live]
    # Most threads have one article. Marking the others by their lowest bits spares sorting those.
    marked, bits = np.zeros(1 << 16, bool), threads.astype(np.uint16)
    marked[bits[threads != entries["key"][window.live]]] = True
    places = np.flatnonzero(marked[bits])
    order = places[np.argsort(threads[places], kind="stable")]  # Each thread's rows stay newest first.
    rows, continues = window.live[order], np.diff(threads[order]) == 0
    newer = np.full(len(entries), -1, np.int32)
    newer[rows[1:][continues]] = rows[:-1][continues]
    return newer


def restore_originals(feeds: Indices, chosen: Indices, index: ArticleIndex) -> None:
    """Undoes `show_latest` where the later article is only a copy of the one that was `chosen`."""
    changed = feeds != chosen
    pairs = list(zip(chosen[changed].tolist(), feeds[changed].tolist(), strict=True))
    copies = {pair: index.threads.is_copy(*index.articles_at(np.array(pair))) for pair in set(pairs)}
    feeds[changed] = [pair[0] if copies[pair] else pair[1] for pair in pairs]


@leaf
def show_latest(feeds: Indices, newer: Indices, excluded: Records) -> None:
    """Changes `feeds`, of shape (users, size), passing over versions that the filters bar for that user."""
    for user in range(len(feeds)):
        for place in range(feeds.shape[1]):
            row = feeds[user, place]
            while row >= 0:
                if not has_row(excluded, user, row):
                    feeds[user, place] = row
                row = newer[row]
