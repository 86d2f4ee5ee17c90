"""Fitting the feature weights to clicks: each is a choice of one article among that moment's candidates."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from models.arrays import Floats, Indices
from models.ranking.scoring.weights import HIDDEN, FeatureWeights
from models.torch_threads import torch_threads

STEPS, BATCH, LEARNING_RATE = 1200, 64, 0.02
# L2 penalties, in clicks' worth: on a linear weight's distance from its prior, and on the hidden layer.
LINEAR_PENALTY, HIDDEN_PENALTY = 3.0, 30.0
PLACE_PENALTY = 10.0  # On how far one place's pull is from a power law.


@torch_threads(1)  # The products are small, so threads would only wait for each other.
def learn_weights(
    priors: Mapping[str, float],
    features: Floats,
    offsets: Floats,
    seed: int = 0,
    places: Indices | None = None,
) -> FeatureWeights:
    """Softmax regression, starting from the priors. A feature that never varies keeps its prior.

    `features` has shape (clicks, candidates, features), with the clicked article first. `offsets` has shape
    (clicks, candidates): the log of how many articles each sampled candidate stands for, or -inf for padding.

    `places` has that shape too: where each story was on the screen, from 1, or 0 if that is unknown. The
    pull of a place is fitted beside the weights and then dropped, so that no feature takes the credit for it.
    """
    rng, clicks, prior = np.random.default_rng(seed), len(features), FeatureWeights.of_priors(priors)
    seen = features[np.isfinite(offsets)]
    mean, spread = seen.mean(axis=0), seen.std(axis=0)
    scale = np.where(spread > 1e-4, 1 / np.maximum(spread, 0.1), 0).astype(np.float32)
    standardised = torch.from_numpy((features - mean) * scale)
    prior_scores = torch.from_numpy(features @ prior.linear + offsets)

    def parameter(deviation: float, *shape: int) -> torch.Tensor:
        return torch.tensor(rng.normal(0, deviation, shape), dtype=torch.float32, requires_grad=True)

    linear, hidden = parameter(0, len(priors)), parameter(0.2, len(priors), HIDDEN)
    bias, output = parameter(0, HIDDEN), parameter(0.05, HIDDEN)
    groups: list[dict[str, Any]] = [
        {"params": [linear], "weight_decay": LINEAR_PENALTY / clicks},
        {"params": [hidden, output], "weight_decay": HIDDEN_PENALTY / clicks},
        {"params": [bias]},
    ]
    if places is not None:
        slope, quirks = parameter(0, 1), parameter(0, int(places.max()) + 1)
        groups += [{"params": [slope]}, {"params": [quirks], "weight_decay": PLACE_PENALTY / clicks}]
    optimizer = torch.optim.Adam(groups, LEARNING_RATE, betas=(0.9, 0.99), fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, STEPS)
    clicked = torch.zeros(BATCH, dtype=torch.long)
    for batch in torch.from_numpy(rng.integers(clicks, size=(STEPS, BATCH))):
        inputs = standardised.index_select(0, batch)
        scores = prior_scores[batch] + inputs @ linear + torch.relu(inputs @ hidden + bias) @ output
        if places is not None:
            own = torch.from_numpy(places)[batch]
            scores = scores + slope * own.clamp(min=1).log() + quirks[own]
        optimizer.zero_grad()
        torch.autograd.backward(functional.cross_entropy(scores, clicked))
        optimizer.step()
        schedule.step()

    # Fold the standardisation into the weights, so that serving scores raw features.
    raw_hidden = hidden.numpy(force=True) * scale[:, None]
    return FeatureWeights(
        prior.names,
        prior.linear + linear.numpy(force=True) * scale,
        raw_hidden,
        bias.numpy(force=True) - mean @ raw_hidden,
        output.numpy(force=True),
    )
