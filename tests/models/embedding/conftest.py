import numpy as np
import pytest


@pytest.fixture
def arrays_of():
    """Turns (source, target[, weight]) tuples into what `node2vec` and `adjacency` take."""

    def arrays(edges, nodes=None):
        sources, targets, weights = np.array([(*edge, 1)[:3] for edge in edges], float).reshape(-1, 3).T
        count = nodes or int(max(sources.max(), targets.max())) + 1
        return count, sources.astype(np.int32), targets.astype(np.int32), weights.astype(np.float32)

    return arrays
