"""Each entity's closest ties in the core graph, as a table that kernels can read."""

import numpy as np

from models.arrays import Indices, Records
from models.graph.core import CoreGraph

LEVELS = 3
WIDTH = 8
TIES = np.dtype(
    [
        ("is_stock", "?"),
        # The LEVELS industries above the entity, narrowest first; then concepts and relations. -1: none.
        ("to", "i4", (WIDTH,)),
        ("strength", "f4", (WIDTH,)),
    ],
    align=True,
)


def ties_of(graph: CoreGraph) -> Records:
    """Shape (entities,). A tie is the weaker the more entities share it."""
    count = len(graph.ids)
    relations = np.array(graph.relations, str)
    # An entity's first industry is its line. Any others are ties like its concepts.
    memberships = np.flatnonzero(np.isin(relations, ("in_industry", "part_of")))
    upward = np.zeros(len(relations), bool)
    upward[memberships[np.unique(graph.sources[memberships], return_index=True)[1]]] = True
    ties = np.zeros(count, TIES)
    ties["is_stock"] = [entity.startswith("stock:") for entity in graph.ids]
    ties["to"] = -1

    above = np.full(count + 1, -1, np.int32)  # The spare last place makes -1 its own parent.
    above[graph.sources[upward]] = graph.targets[upward]
    level = np.arange(count, dtype=np.int32)
    for step in range(LEVELS):
        level = ties["to"][:, step] = above[level]

    # A stock leads to its concepts, but a concept does not single out a few of its stocks.
    mutual = ~np.isin(relations, ("in_industry", "part_of", "has_concept", "issued_by"))
    sources = np.concatenate((graph.sources[~upward], graph.targets[mutual]))
    targets = np.concatenate((graph.targets[~upward], graph.sources[mutual]))
    members = np.bincount(np.concatenate((targets, ties["to"][ties["to"] >= 0])), minlength=count)
    leads_on = (members[targets] > 1) | ties["is_stock"][targets]
    _fill_rarest(ties["to"][:, LEVELS:], sources[leads_on], targets[leads_on], members)

    ties["strength"] = np.where(ties["to"] >= 0, 0.6 / (1 + np.log1p(members[ties["to"]] / 10)), 0)
    ties["strength"][:, 0] *= 1.5
    return ties


def _fill_rarest(table: Indices, sources: Indices, targets: Indices, members: Records) -> None:
    order = np.lexsort((targets, members[targets], sources))
    sources, targets = sources[order], targets[order]
    places = np.arange(len(sources)) - np.searchsorted(sources, sources)
    fits = places < table.shape[1]
    table[sources[fits], places[fits]] = targets[fits]
