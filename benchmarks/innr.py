"""INNR vectors for the paper's 64,881 articles and 3,800 users, against a NumPy loop over the items."""

from pathlib import Path

import numpy as np

from benchmarks.measure import measure, print_ratios
from models.arrays import Floats, Indices
from models.embedding.innr import innr_vectors

ENTITIES, ARTICLES, USERS, TRIM = 61_506, 64_881, 3_800, 0.25


def numpy_loop(vectors: Floats, starts: Indices, entities: Indices, weights: Floats) -> Floats:
    """Strategy 3."""
    items = np.zeros((len(starts) - 1, vectors.shape[1]), np.float32)
    for item, own in enumerate(map(slice, starts[:-1], starts[1:])):
        rows, shares = vectors[entities[own]], weights[own]
        if drop := int(len(rows) * TRIM):
            distances = np.linalg.norm(rows[:, None] - rows, axis=2).sum(axis=1)
            kept = np.argsort(distances)[:-drop]
            rows, shares = rows[kept], shares[kept]
        mean = shares @ rows
        items[item] = mean / np.linalg.norm(mean)
    return items


def run(data: Path, quick: bool) -> None:
    random = np.random.default_rng(0)
    vectors = random.standard_normal((ENTITIES, 128), np.float32)
    counts = np.concatenate((random.geometric(1 / 4, ARTICLES), random.geometric(1 / 15, USERS)))
    starts = np.cumsum([0, *counts], dtype=np.int32)
    entities = (ENTITIES * random.random(starts[-1]) ** 3).astype(np.int32)  # Some are far more common.
    weights = random.uniform(0.1, 1, starts[-1]).astype(np.float32)

    innr_vectors(vectors, starts[:2], entities, weights, 3, TRIM)  # Loads the kernel.
    found, ours = measure(lambda: innr_vectors(vectors, starts, entities, weights, 3, TRIM))
    expected, theirs = measure(lambda: numpy_loop(vectors, starts, entities, weights))
    same = ((found * expected).sum(axis=1) > 0.9999).mean()
    print_ratios(
        f"Strategy 3 on {len(counts):,} simulated items with {len(entities):,} entities, on one thread",
        {"Tickerfeed": ours, "NumPy loop": theirs},
        same_vector={"Tickerfeed": f"{same:.2%}"},
    )
