"""Entity vectors from typed triples: head + relation ≈ tail, once both are projected for the relation."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from models.graph.core import CoreGraph
from models.ranking.scoring.neural.layers import rows

_STEPS = 150
_SHARE = 8  # Each step takes this fraction of the triples.
_MARGIN = 1.0


def _table(count: int, dim: int) -> nn.Parameter:
    return nn.Parameter(normalize(torch.randn(count, dim)))


class TransE(nn.Module):
    """No projection (Bordes et al., 2013)."""

    def __init__(self, entities: int, relations: int, dim: int) -> None:
        super().__init__()
        self.entities = _table(entities, dim)
        self.relations = _table(relations, dim)

    def project(self, vectors: Tensor, entities: Tensor, relations: Tensor) -> Tensor:
        """(2, triples, dim) heads and tails, in the space of each triple's relation."""
        return vectors

    def forward(self, ends: Tensor, relations: Tensor) -> Tensor:
        """How far each triple is from holding: (2, triples) and (triples,) to (triples,)."""
        vectors = normalize(rows(self.entities, ends), dim=-1)
        heads, tails = normalize(self.project(vectors, ends, relations), dim=-1)
        gaps: Tensor = heads + rows(self.relations, relations) - tails
        return gaps.square().sum(dim=-1)


class TransH(TransE):
    """Onto a hyperplane for each relation (Wang et al., 2014)."""

    def __init__(self, entities: int, relations: int, dim: int) -> None:
        super().__init__(entities, relations, dim)
        self.normals = _table(relations, dim)

    def project(self, vectors: Tensor, entities: Tensor, relations: Tensor) -> Tensor:
        normals = rows(normalize(self.normals), relations)
        return vectors - (vectors * normals).sum(dim=-1, keepdim=True) * normals


class TransR(TransE):
    """Through a matrix for each relation (Lin et al., 2015)."""

    def __init__(self, entities: int, relations: int, dim: int) -> None:
        super().__init__(entities, relations, dim)
        self.matrices = nn.Parameter(torch.eye(dim).repeat(relations, 1, 1))

    def project(self, vectors: Tensor, entities: Tensor, relations: Tensor) -> Tensor:
        projected = torch.empty_like(vectors)
        for relation in torch.unique(relations):
            projected[:, relations == relation] = vectors[:, relations == relation] @ self.matrices[relation]
        return projected


class TransD(TransE):
    """Through the matrix r eᵀ + I, from a second vector of the relation and the entity (Ji et al., 2015)."""

    def __init__(self, entities: int, relations: int, dim: int) -> None:
        super().__init__(entities, relations, dim)
        self.entity_maps = nn.Parameter(torch.zeros(entities, dim))
        self.relation_maps = _table(relations, dim)

    def project(self, vectors: Tensor, entities: Tensor, relations: Tensor) -> Tensor:
        # Short maps keep the projection near the identity, so that the entity's own vector does the work.
        maps = rows(self.entity_maps, entities).renorm(2, 1, 0.5)
        return vectors + (vectors * maps).sum(dim=-1, keepdim=True) * rows(self.relation_maps, relations)


MODELS = {"transe": TransE, "transh": TransH, "transr": TransR, "transd": TransD}


def triples_of(graph: CoreGraph) -> tuple[Tensor, Tensor]:
    """(2, triples) heads and tails, and (triples,) relations."""
    numbers = {name: number for number, name in enumerate(sorted(set(graph.relations)))}
    ends = torch.stack([torch.tensor(graph.sources), torch.tensor(graph.targets)]).long()
    return ends, torch.tensor([numbers[name] for name in graph.relations], dtype=torch.int64)


def fit_translation(name: str, entities: int, ends: Tensor, relations: Tensor, dim: int) -> TransE:
    """Ranks each triple a margin above a copy with one end replaced at random."""
    model = MODELS[name](entities, len(torch.unique(relations)), dim)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02, fused=True)
    for _ in range(_STEPS if len(relations) else 0):
        chosen = torch.randperm(len(relations))[: max(len(relations) // _SHARE, 256)]
        true, false = ends[:, chosen], ends[:, chosen]
        false[torch.randint(2, chosen.shape), torch.arange(len(chosen))] = torch.randint(
            entities, chosen.shape
        )
        loss = (_MARGIN + model(true, relations[chosen]) - model(false, relations[chosen])).relu().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return model


def entity_vectors(graph: CoreGraph, name: str, dim: int) -> tuple[Tensor, Tensor]:
    """Two (entities, dim): each entity's unit vector, and its context, the mean of its neighbours."""
    ends, relations = triples_of(graph)
    vectors = normalize(fit_translation(name, len(graph.ids), ends, relations, dim).entities.detach())
    near, far = ends.flatten(), ends.flip(0).flatten()
    degrees = near.bincount(minlength=len(vectors)).clamp(min=1)
    return vectors, torch.zeros_like(vectors).index_add(0, near, vectors[far]) / degrees[:, None]
