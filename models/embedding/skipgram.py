"""Skip-gram with negative sampling, a block of a walk at a time."""

from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Indices, Records, kernel
from models.embedding.products import TILE, add_product
from models.embedding.sampling import draw, uniform
from models.embedding.simd import LANES, load, prefetch, store

CENTRES = LANES
NEGATIVES = 5


class SkipGram(NamedTuple):
    inputs: Floats
    outputs: Floats
    noise: Records
    keep: Floats


@kernel
def _aligned(rows, columns):
    spare = np.zeros(rows * columns + LANES, np.float32)
    skip = (64 - np.int64(spare.ctypes.data) % 64) // 4
    return spare[skip : skip + rows * columns].reshape(rows, columns)


@kernel
def train(
    model: SkipGram, walks: Indices, window: int, rate: float, counter: int, shared, span, cap_c, cap_t
) -> None:
    inputs, outputs, noise, keep = model
    dim = inputs.shape[1]
    spare = len(inputs) - 1
    most = span + 2 * window + shared + 2 * TILE
    times = np.zeros(most, np.float32)
    every = np.arange(max(most, dim)).astype(np.uint32)
    ones = np.ones(most, np.float32)
    walk = np.empty(walks.shape[1], np.uint32)
    slots = np.empty(walks.shape[1], np.uint32)
    centres = np.empty(CENTRES, np.uint32)
    targets = np.empty(most, np.uint32)
    positive = _aligned(most, CENTRES)
    errors = _aligned(most, CENTRES)
    errors_t = _aligned(CENTRES, most)
    before = _aligned(CENTRES, dim)
    before_t = _aligned(dim, CENTRES)
    mass = np.zeros(CENTRES, np.float32)
    centre_rates = np.zeros(CENTRES, np.float32)
    target_rates = np.zeros(most, np.float32)
    slot_of = np.zeros(len(inputs), np.uint16)
    negatives = np.empty(shared + TILE, np.uint32)
    for k in range(shared + TILE):
        counter += 1
        negatives[k] = draw(noise, 0, spare, uniform(counter))
    for w in range(len(walks)):
        length = 0
        for i in range(walks.shape[1]):
            counter += 1
            walk[length] = walks[w, i]
            length += uniform(counter) < keep[walks[w, i]]
        start = 0
        while start < length:
            count = 0
            stop = start
            while stop < length and stop - start < span:
                node = walk[stop]
                slot = slot_of[node]
                if slot >= count or targets[slot] != node:
                    if count == CENTRES:
                        break
                    slot = slot_of[node] = count
                    targets[count] = node
                    count += 1
                slots[stop] = slot
                stop += 1
            used = count
            for c in range(CENTRES):
                centres[c] = targets[c] if c < used else spare
            counter += 1
            reach = 1 + int(uniform(counter) * window)
            first, last = max(0, start - reach), min(length, stop + reach)
            for i in range(first, last):
                node = walk[i]
                slot = slot_of[node]
                if slot >= count or targets[slot] != node:
                    slot = slot_of[node] = count
                    targets[count] = node
                    count += 1
                slots[i] = slot
            times[:] = 0
            drawn = 0
            while drawn < shared or (count % TILE and drawn < shared + TILE):
                node = negatives[drawn]
                slot = slot_of[node]
                if slot >= count or targets[slot] != node:
                    slot = slot_of[node] = count
                    targets[count] = node
                    count += 1
                times[slot] += 1
                counter += 1
                negatives[drawn] = draw(noise, 0, spare, uniform(counter))
                drawn += 1
            while count % TILE:
                targets[count] = spare
                count += 1
            positive[:count] = 0
            for j in range(first, last):
                depth = max(start - j, j - stop + 1, 1)
                unit = np.float32(1) / np.float32(window - depth + 1)
                row = slots[j]
                for i in range(max(start, j - window), min(stop, j + window + 1)):
                    if i != j:
                        positive[row, slots[np.uint32(i)]] += np.float32(window + 1 - abs(i - j)) * unit
            for c in range(CENTRES):
                for col in range(0, dim, LANES):
                    store(before, c, col, load(inputs, centres[c], col))
            for d in range(dim):
                for c in range(CENTRES):
                    before_t[d, c] = before[c, d]
            errors[:count] = 0
            add_product(errors, every, ones, outputs, targets, before_t, every, count, dim)
            mass[:] = 0
            for t in range(count):
                for c in range(CENTRES):
                    mass[c] += positive[t, c]
            for t in range(count):
                total = np.float32(0)
                each = times[t] * np.float32(NEGATIVES / drawn)
                for c in range(CENTRES):
                    weight = positive[t, c] + each * mass[c]
                    total += positive[t, c] + each * mass[c] * np.float32(0.2)
                    errors[t, c] = positive[t, c] - weight * _sigmoid(errors[t, c])
                target_rates[t] = rate / max(1, total / (cap_t * (window + 1)))
            for c in range(CENTRES):
                centre_rates[c] = rate / max(1, mass[c] / (cap_c * (window + 1)))
                for t in range(count):
                    errors_t[c, t] = errors[t, c]
            add_product(
                inputs,
                centres,
                centre_rates,
                errors_t,
                every,
                outputs,
                targets,
                (used + TILE - 1) // TILE * TILE,
                count,
            )
            add_product(outputs, targets, target_rates, errors, every, before, every, count, used)
            start = stop


@kernel
def _sigmoid(score):
    x = min(max(score, np.float32(-6)), np.float32(6)) * np.float32(0.5)
    return np.float32(0.5) + np.float32(0.5) * x * (np.float32(27) + x * x) / (
        np.float32(27) + np.float32(9) * x * x
    )
