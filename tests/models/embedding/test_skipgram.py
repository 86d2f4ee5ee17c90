import numpy as np
import pytest

from models.embedding.blocks import CENTRES, cut, empty_block
from models.embedding.sampling import alias_table
from models.embedding.skipgram import NEGATIVES, train, untrained


@pytest.mark.parametrize("nodes", [5, 40, 5000])
def test_blocks_weigh_each_pair_as_word2vec_does_on_average(nodes):
    random, length, window, repeats = np.random.default_rng(0), 80, 6, 1500
    names, walk = np.unique(random.integers(nodes, size=length), return_inverse=True)
    expected = np.zeros((len(names), len(names)))
    for centre, context in np.ndindex(length, length):
        if 0 < abs(centre - context) <= window:
            expected[walk[context], walk[centre]] += 1 - (abs(centre - context) - 1) / window

    noise = alias_table(np.ones(len(names), np.float32), np.array([0, len(names)]))
    block, found = empty_block(length, window), np.zeros_like(expected)
    for repeat in range(repeats):
        start = 0
        while start < length:
            start = cut(block, walk.astype(np.uint32), start, window, noise, repeat * length + start)
            centres, count = block.sizes
            targets = block.targets[:count]
            np.add.at(found, (targets[:, None], targets[:centres]), block.pairs[:count, :centres])
    assert block.noise[:count].sum() == pytest.approx(1)
    np.testing.assert_allclose(found / repeats, expected, rtol=0.2)


def test_a_step_is_the_gradient_that_numpy_works_out():
    random, nodes, window, rate = np.random.default_rng(0), 30, 3, 1e-3
    model = untrained(np.ones(nodes, np.float32), 40, random)
    model.inputs[:, :40], model.outputs[:, :40] = random.normal(0, 0.2, (2, nodes, 40))
    inputs, outputs = model.inputs.copy(), model.outputs.copy()
    walk = np.int32([[3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5]])

    block = empty_block(walk.size, window)
    cut(block, walk[0].view(np.uint32), 0, window, model.noise, 0)
    (used, count), pairs, noise = block.sizes, np.zeros((nodes, nodes)), np.zeros(nodes)
    assert used < CENTRES
    np.add.at(pairs, (block.targets[:count, None], block.targets[:used]), block.pairs[:count, :used])
    np.add.at(noise, block.targets[:count], block.noise[:count])
    belief = 1 / (1 + NEGATIVES * np.exp(-outputs @ inputs.T))
    slopes = pairs * (1 - belief) - NEGATIVES * np.outer(noise, pairs.sum(axis=0)) * belief

    train(model, walk, window, rate, 0)
    for change, gradient in (
        (model.inputs - inputs, slopes.T @ outputs),
        (model.outputs - outputs, slopes @ inputs),
    ):
        # The kernel's sigmoid is an approximation.
        assert np.linalg.norm(change / rate - gradient) < 0.08 * np.linalg.norm(gradient)
