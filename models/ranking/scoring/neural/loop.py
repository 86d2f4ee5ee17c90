"""The one training loop, and scores for examples from the past."""

import copy
import logging
import math

import torch
from torch import Tensor

from models.errors import InputError
from models.progress import progress
from models.ranking.scoring.neural.examples import Examples
from models.ranking.scoring.neural.network import NetworkBatch, RerankerNetwork
from models.ranking.scoring.neural.settings import NeuralSettings
from models.ranking.scoring.neural.texts import Texts

logger = logging.getLogger(__name__)

# Clicks that are close in time share most of their articles, so a batch is a few runs of them.
_RUN, _RUNS = 32, 4
_STEPS = 16  # A small log gets smaller batches, to have about so many in an epoch.
_PATIENCE = 2


def fit(network: RerankerNetwork, examples: Examples, later: int, settings: NeuralSettings) -> None:
    """Train on the examples before number `later`, and keep the epoch that does best on the rest.

    An epoch's result is the mean of its steps' weights: the last step's lean towards its few runs of clicks.
    """
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    learner, averaged = (copy.deepcopy(network).to(device) for _ in range(2))
    examples = examples.to(device)
    places = torch.arange(len(examples.times), device=device)
    runs = torch.split(places[:later], _RUN)
    runs_at_once = min(max(len(runs) // _STEPS, 1), _RUNS)
    optimizer = torch.optim.AdamW(learner.train().parameters(), settings.learning_rate, fused=True)
    name, best_loss, best_epoch = type(network).__name__, math.inf, 0
    with progress(f"Training {name}", settings.epochs * later) as advance:
        for epoch in range(1, settings.epochs + 1):
            for step, chosen in enumerate(torch.split(torch.randperm(len(runs)), runs_at_once), 1):
                batch = torch.cat([runs[run] for run in chosen])
                optimizer.zero_grad()
                torch.autograd.backward(_loss(learner, examples, batch, _logits(learner, examples, batch)))
                optimizer.step()
                for mean, latest in zip(averaged.parameters(), learner.parameters(), strict=True):
                    mean.data.lerp_(latest.data, 1 / step)
                advance(len(batch))
            loss = float(_loss(averaged, examples, places[later:], predict(averaged, examples, later)))
            logger.info("%s, epoch %d: loss %.4f on later clicks", name, epoch, loss)
            if loss < best_loss:
                best_loss, best_epoch = loss, epoch
                network.load_state_dict(averaged.state_dict())
            elif epoch - best_epoch >= _PATIENCE:
                break
    if not best_epoch:
        raise InputError(f"{name} diverged: lower neural.learning_rate")


@torch.no_grad()
def predict(network: RerankerNetwork, examples: Examples, start: int = 0) -> Tensor:
    """(examples from number `start`, most) logits, using nothing that came after each."""
    network.eval()
    places = torch.arange(start, len(examples.times), device=examples.times.device)
    return torch.cat([_logits(network, examples, batch) for batch in torch.split(places, _RUN * _RUNS)])


def _logits(network: RerankerNetwork, examples: Examples, batch: Tensor) -> Tensor:
    """Each distinct article is read once, as it stood at the earliest example that holds it."""
    history, candidates = examples.history[batch], examples.candidates[batch]
    blank = torch.zeros_like(history[:, :1])  # So that row 0 stays row 0.
    wanted, places = torch.unique(torch.cat([blank, history, candidates], dim=1), return_inverse=True)
    times = examples.times[batch, None].expand_as(places)
    moments = times.new_full(wanted.shape, torch.inf).scatter_reduce(
        0, places.flatten(), times.flatten(), "amin"
    )
    _, history, candidates = places.split([1, history.shape[1], candidates.shape[1]], dim=1)
    articles = _read(network, examples.texts, wanted, moments, torch.unique(candidates))
    logits: Tensor = network(NetworkBatch(articles, examples.texts.entities[wanted], history, candidates))
    return logits


def _read(network: RerankerNetwork, texts: Texts, wanted: Tensor, moments: Tensor, offered: Tensor) -> Tensor:
    """Only candidates teach the network to read. Histories hold most of the articles, and so of the cost."""
    articles = network.read_rows(texts, wanted[offered], moments[offered])
    others = torch.ones_like(wanted, dtype=torch.bool).index_fill(0, offered, False)
    table = articles.new_zeros(len(wanted), articles.shape[1])
    if others.any():
        with torch.no_grad():
            table[others] = network.read_rows(texts, wanted[others], moments[others])
    return table.index_copy(0, offered, articles)


def _loss(network: RerankerNetwork, examples: Examples, batch: Tensor, logits: Tensor) -> Tensor:
    return network.loss(logits, examples.clicked[batch], examples.candidates[batch] > 0)
