"""INNR: a vector for a new article or user, made from the frozen vectors of its entities."""

import numpy as np

from models.arrays import Floats, Indices, kernel, leaf


@kernel
def innr_vectors(
    vectors: Floats, starts: Indices, entities: Indices, weights: Floats, strategy: int, trim: float
) -> Floats:
    """One unit vector to an item, or zeros where it has no entity: shape (items, dim).

    Item i has `entities[starts[i]:starts[i + 1]]`, which are rows of `vectors`, with those `weights`.
    """
    items = np.zeros((len(starts) - 1, vectors.shape[1]), np.float32)
    for item in range(len(items)):
        own = slice(starts[item], starts[item + 1])
        innr_vector(vectors, entities[own], weights[own], strategy, trim, items[item])
    return items


@kernel
def innr_vector(
    vectors: Floats, entities: Indices, weights: Floats, strategy: int, trim: float, out: Floats
) -> None:
    """Write one item's unit vector into `out`, which starts as zeros."""
    if strategy == 1:
        strategy_1(vectors, entities, weights, out)
    elif strategy == 2:
        strategy_2(vectors, entities, weights, out)
    else:
        strategy_3(vectors, entities, weights, trim, out)
    normalise(out)


@leaf
def strategy_1(vectors: Floats, entities: Indices, weights: Floats, out: Floats) -> None:
    """The weighted mean of the entities, up to its length."""
    for i in range(len(entities)):
        vector, weight = vectors[entities[i]], weights[i]
        for d in range(len(out)):
            out[d] += weight * vector[d]


@kernel
def strategy_2(vectors: Floats, entities: Indices, weights: Floats, out: Floats) -> None:
    """The one entity with the smallest summed distance to the others."""
    _mean_without_outliers(vectors, entities, weights, len(entities) - 1, out)


@kernel
def strategy_3(vectors: Floats, entities: Indices, weights: Floats, trim: float, out: Floats) -> None:
    """Drop the `trim` share of the entities with the largest summed distance, and average the rest."""
    _mean_without_outliers(vectors, entities, weights, int(len(entities) * trim), out)


@kernel
def _mean_without_outliers(
    vectors: Floats, entities: Indices, weights: Floats, drop: int, out: Floats
) -> None:
    if drop > 0:
        distances, weights = _summed_distances(vectors, entities), weights.copy()
        for _ in range(drop):
            worst = 0
            for i in range(1, len(entities)):
                # On a tie the entity with the higher number goes, whatever the order they came in.
                if (distances[i], entities[i]) > (distances[worst], entities[worst]):
                    worst = i
            distances[worst], weights[worst] = -1, 0
    strategy_1(vectors, entities, weights, out)


@kernel
def _summed_distances(vectors: Floats, entities: Indices) -> Floats:
    sums = np.zeros(len(entities), np.float32)
    for i in range(len(entities)):
        for j in range(i):
            a, b = vectors[entities[i]], vectors[entities[j]]
            square = np.float32(0)
            for d in range(len(a)):
                square += (a[d] - b[d]) * (a[d] - b[d])
            sums[i] += np.sqrt(square)
            sums[j] += np.sqrt(square)
    return sums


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
