"""INNR: a vector for a new article or user, made from the frozen vectors of its entities."""

import numpy as np

from models.arrays import Floats, Indices, leaf
from models.embedding.simd import LANES, prefetch


def innr_vectors(
    vectors: Floats, starts: Indices, entities: Indices, weights: Floats, strategy: int, trim: float
) -> Floats:
    """One unit vector to an item, or zeros where it has no entity: shape (items, dim).

    Item i has `entities[starts[i]:starts[i + 1]]`, which are rows of `vectors`, with those `weights`.
    """
    items = np.zeros((len(starts) - 1, vectors.shape[1]), np.float32)
    _fill(items, vectors, starts, entities, weights.copy(), np.zeros_like(weights), strategy, trim)
    return items


@leaf
def _fill(
    items: Floats,
    vectors: Floats,
    starts: Indices,
    entities: Indices,
    weights: Floats,
    sums: Floats,
    strategy: int,
    trim: float,
) -> None:
    """Uses up `weights`, and `sums`, which starts as zeros."""
    for item in range(len(items)):
        own = slice(starts[item], starts[item + 1])
        for ahead in range(own.stop, starts[min(item + 2, len(items))]):  # The next item's entities.
            for column in range(0, vectors.shape[1], LANES):
                prefetch(vectors, entities[ahead], column)
        if strategy == 1:
            strategy_1(vectors, entities[own], weights[own], items[item])
        elif strategy == 2:
            strategy_2(vectors, entities[own], weights[own], sums[own], items[item])
        else:
            strategy_3(vectors, entities[own], weights[own], sums[own], trim, items[item])
        normalise(items[item])


@leaf
def strategy_1(vectors: Floats, entities: Indices, weights: Floats, out: Floats) -> None:
    """The weighted mean of the entities, up to its length."""
    for i in range(len(entities)):
        vector, weight = vectors[entities[i]], weights[i]
        for d in range(len(out)):
            out[d] += weight * vector[d]


@leaf
def strategy_2(vectors: Floats, entities: Indices, weights: Floats, sums: Floats, out: Floats) -> None:
    """The one entity with the smallest summed distance to the others."""
    _drop_outliers(vectors, entities, weights, sums, len(entities) - 1)
    strategy_1(vectors, entities, weights, out)


@leaf
def strategy_3(
    vectors: Floats, entities: Indices, weights: Floats, sums: Floats, trim: float, out: Floats
) -> None:
    """Drop the `trim` share of the entities with the largest summed distance, and average the rest."""
    _drop_outliers(vectors, entities, weights, sums, int(len(entities) * trim))
    strategy_1(vectors, entities, weights, out)


@leaf
def _drop_outliers(vectors: Floats, entities: Indices, weights: Floats, sums: Floats, drop: int) -> None:
    """Zero their weights."""
    for i in range(len(entities) if drop > 0 else 0):
        for j in range(i):
            distance = _distance(vectors[entities[i]], vectors[entities[j]])
            sums[i] += distance
            sums[j] += distance
    for _ in range(drop):
        worst = 0
        for i in range(1, len(entities)):
            # On a tie the entity with the higher number goes, whatever the order they came in.
            if (sums[i], entities[i]) > (sums[worst], entities[worst]):
                worst = i
        sums[worst], weights[worst] = -1, 0


@leaf
def _distance(a: Floats, b: Floats) -> np.float32:
    square = np.float32(0)
    for d in range(len(a)):
        square += (a[d] - b[d]) * (a[d] - b[d])
    return np.float32(np.sqrt(square))


@leaf
def dot(a: Floats, b: Floats) -> np.float32:
    total = np.float32(0)
    for d in range(len(a)):
        total += a[d] * b[d]
    return total


@leaf
def normalise(vector: Floats) -> None:
    length = np.sqrt(dot(vector, vector))
    if length > 0:
        for d in range(len(vector)):
            vector[d] /= length
