"""The labelled stories that importance is trained on, as a sparse matrix."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from models.events.types import Article
from models.news.importance.features import feature_names
from models.news.importance.learned import by_source
from models.news.importance.model import read_built_in
from models.news.importance.passages import Passages
from models.news.importance.scale import logit

Labeller = Callable[[Article], bool | None]

FEWEST_POSITIVES = 20  # A kind of label with fewer teaches nothing.
MOST_STORIES = 100_000  # The latest. It bounds time and memory.
NO_ALERT_WEIGHT = 0.3  # For commentary and stories with no subject, which alert nobody.


@dataclass(frozen=True)
class LabelledStories:
    """A row for each story, in time order."""

    articles: list[Article]
    names: list[str]  # Of the columns.
    features: csr_array
    built_in: NDArray[np.float64]  # In log odds.
    labels: NDArray[np.bool_]
    weights: NDArray[np.float64]
    groups: NDArray[np.int64]  # Stories on one stock in one day, which share an alert, or -1.
    positives: dict[str, int]  # By kind of label.


def examples_of(
    articles: Sequence[Article],
    passages: Mapping[str, Passages],
    labellers: Mapping[str, Labeller],
    day_of: Callable[[float], int],
) -> LabelledStories | None:
    """A story is a positive example if any kind of label says so. None if there are too few of those."""
    given = {kind: list(map(label, articles)) for kind, label in labellers.items()}
    positives = {kind: count for kind, own in given.items() if (count := own.count(True)) >= FEWEST_POSITIVES}
    labelled = [
        (article, any(labels))
        for article, *labels in zip(articles, *(given[kind] for kind in positives), strict=True)
        if any(label is not None for label in labels)
    ][-MOST_STORIES:]
    kept, labels = [article for article, _ in labelled], np.array([label for _, label in labelled], bool)
    if min(labels.sum(), (~labels).sum()) < FEWEST_POSITIVES:
        return None
    readings = [read_built_in(passages[article.id]) for article in kept]
    numbers: dict[tuple[str, int], int] = {}
    groups = [
        numbers.setdefault((stocks[0], day_of(article.published_at)), len(numbers))
        if (stocks := article.subjects) and not built_in.is_commentary
        else -1
        for article, (_, built_in) in zip(kept, readings, strict=True)
    ]
    # A move or a burst labels the whole day's stories, and the first are the likeliest to be its cause.
    shared, seen = bool(positives.keys() - {"flags"}), Counter[int]()
    weights = np.full(len(kept), NO_ALERT_WEIGHT)
    for row, group in enumerate(groups):
        if group >= 0:
            seen[group] += 1
            weights[row] = 1 / seen[group] if shared else 1
    names, features = _matrix(
        feature_names(article, passages[article.id], cues, built_in.event, by_source=by_source(positives))
        for article, (cues, built_in) in zip(kept, readings, strict=True)
    )
    odds = np.array([logit(built_in.importance) for _, built_in in readings])
    return LabelledStories(kept, names, features, odds, labels, weights, np.array(groups), positives)


def _matrix(rows: Iterable[set[str]]) -> tuple[list[str], csr_array]:
    """Without the features that only one story has."""
    numbers: dict[str, int] = {}
    columns, starts = array("i"), [0]
    for names in rows:
        columns.extend([numbers.setdefault(name, len(numbers)) for name in sorted(names)])
        starts.append(len(columns))
    matrix = csr_array((np.ones(len(columns), np.float32), np.asarray(columns), np.array(starts, np.int32)))
    repeated, every_name = np.flatnonzero(np.bincount(columns) > 1), list(numbers)
    return [every_name[column] for column in repeated], matrix[:, repeated]
