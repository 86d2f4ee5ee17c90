"""Filters for a user's entitlements, languages and mutes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from models.arrays import Indices, Records, leaf
from models.events.keys import key_of
from models.events.types import SUBJECT_SALIENCE
from models.news.text.language import language_of, primary_language
from models.ranking.index.articles import ArticleIndex
from models.ranking.index.entries import link_at
from models.ranking.index.key_table import key_table, row_of
from models.ranking.index.labels import OPEN_TO_ALL, source_key
from models.ranking.index.snapshot import WindowSnapshot
from models.ranking.request import Context
from models.ranking.row_sets import add_row, row_set
from models.users.preferences import Preferences

MOST_SUBJECTS = 3  # A story with more tickers is a round-up.


class EntitlementFilter:
    """Closed by default: a user with no preferences has no entitlement."""

    explanation = "It needs an entitlement that the user lacks."

    def exclude(self, context: Context, excluded: Records) -> None:
        if not context.window.index.has_entitlements:
            return
        if not (preferences := context.users.feedback.preferences):
            excluded |= _rows_without(context.window, "entitlement", (OPEN_TO_ALL,))
            return
        groups = _users_by(preferences, "entitlements")
        groups[()] = [user for user in range(len(excluded)) if user not in preferences] + groups[()]
        for names, users in groups.items():
            excluded[users] |= _rows_without(
                context.window, "entitlement", (OPEN_TO_ALL, *map(key_of, names))
            )

    def particulars(self, context: Context, row: int) -> str:
        [article] = context.window.index.articles_at(np.array([row]))
        return f"That is {article.entitlement}."


class LanguageFilter:
    explanation = "It is not in one of the user's languages."

    def exclude(self, context: Context, excluded: Records) -> None:
        if preferences := context.users.feedback.preferences:
            for tags, users in _users_by(preferences, "languages").items():
                if keys := tuple(key_of(primary_language(tag)) for tag in tags):
                    excluded[users] |= _rows_without(context.window, "language", keys)

    def particulars(self, context: Context, row: int) -> str:
        [article] = context.window.index.articles_at(np.array([row]))
        wanted = context.users.feedback.preferences[0].languages
        return f"It is in {language_of(article)}, and they read {', '.join(wanted)}."


class MuteFilter:
    """Bars the stories about a muted stock, those from a muted source, and a muted story's whole thread."""

    explanation = "The user has muted it."

    def exclude(self, context: Context, excluded: Records) -> None:
        if not (preferences := context.users.feedback.preferences):
            return
        index = context.window.index
        pairs = [(key, user) for user, own in preferences.items() for key, _ in _mutes(own, context.window)]
        if pairs:
            _exclude_muted(*_muters(pairs), context.window.live, *_arrays(index), excluded)

    def particulars(self, context: Context, row: int) -> str:
        index, causes = context.window.index, dict[tuple[str, str], None]()
        for key, name in _mutes(context.users.feedback.preferences[0], context.window):
            barred = np.zeros((1, row // 8 + 1), np.uint8)
            _exclude_muted(*_muters([(key, 0)]), np.array([row], np.int32), *_arrays(index), barred)
            if barred.any():
                causes[name] = None
        return f"They muted {' and '.join(f'the {kind} {name}' for kind, name in causes)}."


def _users_by(preferences: Mapping[int, Preferences], field: str) -> dict[tuple[str, ...], list[int]]:
    groups = defaultdict(list)
    for user, own in preferences.items():
        groups[getattr(own, field)].append(user)
    return groups


def _rows_without(window: WindowSnapshot, label: str, keys: tuple[int, ...]) -> Records:
    """The set of rows whose label is none of these. Many users share one, so it is kept with the window."""
    known, rows = window.cached(_known_row_sets), len(window.index.articles)  # Fetching adds rows.
    if (label, keys, rows) not in known:
        known[label, keys, rows] = row_set(np.isin(window.index.labels[label][:rows], keys, invert=True))
    return known[label, keys, rows]


def _known_row_sets(_: WindowSnapshot) -> dict[tuple[str, tuple[int, ...], int], Records]:
    return {}


def _mutes(preferences: Preferences, window: WindowSnapshot) -> Iterator[tuple[int, tuple[str, str]]]:
    """The key of each, with what it is in words. A stock's is its entity, and a source's is negative."""
    index = window.index
    for symbol in preferences.symbols:
        if (entity := index.graph.index.get(f"stock:{symbol}")) is not None:
            yield entity, ("stock", symbol)
        else:
            yield from (
                (key, ("stock", symbol)) for key in window.cached(_by_unlisted_ticker).get(symbol, ())
            )
    for source in preferences.sources:
        yield ~source_key(source) - 1, ("source", source)
    for article_id in preferences.article_ids:
        # A thread is named for its first story, and may outlast that story's place in the index.
        yield key_of(article_id), ("story", article_id)
        if thread := index.threads.get(article_id):
            yield key_of(thread.id), ("story", article_id)


def _by_unlisted_ticker(window: WindowSnapshot) -> dict[str, list[int]]:
    """The keys of the stories that their provider says are about a stock which the master lacks."""
    keys, entities = defaultdict(list), window.index.graph.index
    for article in window.index.articles_at(window.live):
        for ticker in article.tickers if len(article.tickers) <= MOST_SUBJECTS else ():
            if f"stock:{ticker}" not in entities:
                keys[ticker].append(key_of(article.id))
    return keys


def _muters(pairs: list[tuple[int, int]]) -> tuple[Records, Indices, Indices]:
    """A key table, whose row i stands for `users[starts[i]:starts[i + 1]]`, and those two arrays."""
    keys, users = np.array(sorted(pairs), np.int64).T
    distinct, starts = np.unique(keys, return_index=True)
    table = key_table(distinct, 8 * len(distinct) + 128)  # Nearly empty, since most look-ups find nothing.
    return table, np.append(starts, len(keys)).astype(np.int32), users.astype(np.int32)


def _arrays(index: ArticleIndex) -> tuple[Records, Records, Records]:
    return index.entries, index.overflow, index.labels


@leaf
def _exclude_muted(
    table: Records,
    starts: Indices,
    users: Indices,
    rows: Indices,
    entries: Records,
    overflow: Records,
    labels: Records,
    excluded: Records,
) -> None:
    """One pass over the window serves the whole batch."""
    for row in rows:
        entry = entries[row]
        for key in (entry["key"], entry["thread"], ~labels[row]["source"] - 1):
            _exclude_for(row_of(table, key), starts, users, row, excluded)
        for nth in range(entry["links"]):
            entity, salience = link_at(entry, overflow, nth)
            if salience < SUBJECT_SALIENCE:
                break
            _exclude_for(row_of(table, np.int64(entity)), starts, users, row, excluded)  # type: ignore[arg-type]


@leaf
def _exclude_for(muted: int, starts: Indices, users: Indices, row: int, excluded: Records) -> None:
    if muted >= 0:
        for i in range(starts[muted], starts[muted + 1]):
            add_row(excluded, users[i], row)
