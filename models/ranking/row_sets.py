"""A set of the article index's rows for each user of a batch, as bits: shape (users, bytes)."""

import numpy as np

from models.arrays import Flags, Indices, Records, leaf
from models.ranking.index.articles import ArticleIndex


def empty_row_sets(users: int, index: ArticleIndex) -> Records:
    return np.zeros((users, len(index.articles) // 8 + 1), np.uint8)


def row_set(flags: Flags) -> Records:
    """One user's set, from a flag for each of the index's articles."""
    return np.packbits(np.append(flags, False), bitorder="little")


def add_rows(sets: Records, rows: Indices, users: Indices | slice = slice(None)) -> None:
    """Add the same rows to the sets of some users, or of all."""
    flags = np.zeros(8 * sets.shape[1], bool)
    flags[rows] = True
    sets[users] |= np.packbits(flags, bitorder="little")


def has_rows(sets: Records, user: int, rows: Indices) -> Flags:
    return np.unpackbits(sets[user], bitorder="little")[rows].astype(bool)


def users_with_row(sets: Records, row: int) -> list[int]:
    users: list[int] = np.flatnonzero(sets[:, row >> 3] >> (row & 7) & 1).tolist()
    return users


@leaf
def add_row(sets: Records, user: int, row: int) -> None:
    sets[user, row >> 3] |= 1 << (row & 7)


@leaf
def has_row(sets: Records, user: int, row: int) -> bool:
    return bool(sets[user, row >> 3] >> (row & 7) & 1)
