"""The one training loop, and scores for examples from the past."""

import copy
import logging
import math

import torch
from torch import Tensor

from models.errors import InputError
from models.neural.examples import Examples
from models.neural.network import Batch, Network
from models.neural.settings import NeuralSettings
from models.progress import progress

logger = logging.getLogger(__name__)

# Clicks that are close in time share most of their articles, so a batch is a few runs of them.
_RUN, _RUNS = 32, 4
_PATIENCE = 2


def fit(network: Network, examples: Examples, later: int, settings: NeuralSettings) -> None:
    """Train on the examples before number `later`, and keep the epoch that does best on the rest."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network.to(device)
    examples = examples.to(device)
    places = torch.arange(len(examples.times), device=device)
    runs = torch.split(places[:later], _RUN)
    optimizer = torch.optim.AdamW(network.parameters(), settings.learning_rate, fused=True)
    best_loss, best_epoch, best_state = math.inf, 0, None
    with progress(f"Training {type(network).__name__}", settings.epochs * later) as advance:
        for epoch in range(1, settings.epochs + 1):
            network.train()
            for chosen in torch.split(torch.randperm(len(runs)), _RUNS):
                batch = torch.cat([runs[run] for run in chosen])
                optimizer.zero_grad()
                torch.autograd.backward(_loss(network, examples, batch, _logits(network, examples, batch)))
                optimizer.step()
                advance(len(batch))
            loss = float(_loss(network, examples, places[later:], predict(network, examples, later)))
            logger.info("%s, epoch %d: loss %.4f on later clicks", type(network).__name__, epoch, loss)
            if loss < best_loss:
                best_loss, best_epoch, best_state = loss, epoch, copy.deepcopy(network.state_dict())
            elif epoch - best_epoch >= _PATIENCE:
                break
    if best_state is None:
        raise InputError(f"{type(network).__name__} diverged: lower neural.learning_rate")
    network.load_state_dict(best_state)
    network.cpu()


@torch.no_grad()
def predict(network: Network, examples: Examples, start: int = 0) -> Tensor:
    """(examples from number `start`, most) logits, using nothing that came after each."""
    network.eval()
    places = torch.arange(start, len(examples.times), device=examples.times.device)
    return torch.cat([_logits(network, examples, batch) for batch in torch.split(places, _RUN * _RUNS)])


def _logits(network: Network, examples: Examples, batch: Tensor) -> Tensor:
    """Each distinct article is read once, as it stood at the earliest example that holds it."""
    history, candidates = examples.history[batch], examples.candidates[batch]
    blank = torch.zeros_like(history[:, :1])  # So that row 0 stays row 0.
    wanted, places = torch.unique(torch.cat([blank, history, candidates], dim=1), return_inverse=True)
    times = examples.times[batch, None].expand_as(places)
    moments = times.new_full(wanted.shape, torch.inf).scatter_reduce(
        0, places.flatten(), times.flatten(), "amin"
    )
    articles = network.read_rows(examples.texts, wanted, moments)
    _, history, candidates = places.split([1, history.shape[1], candidates.shape[1]], dim=1)
    logits: Tensor = network(Batch(articles, examples.texts.entities[wanted], history, candidates))
    return logits


def _loss(network: Network, examples: Examples, batch: Tensor, logits: Tensor) -> Tensor:
    return network.loss(logits, examples.clicked[batch], examples.candidates[batch] > 0)
