"""Each entity's nearest neighbours in the core graph, as a table that kernels can read."""

import numpy as np

from models.arrays import Indices, Records
from models.graph.core import IN_FUND, CoreGraph
from models.graph.exposure import topics_of_stocks
from models.graph.topics import MOVES

INDUSTRY_LEVELS = 3
MAX_NEIGHBOURS = 8
MAX_TOPICS = 4
NEIGHBOURS = np.dtype(
    [
        ("is_stock", "?"),
        # The industries above the entity, narrowest first; then concepts and relations. -1: none.
        ("entities", "i4", (MAX_NEIGHBOURS,)),
        ("strength", "f4", (MAX_NEIGHBOURS,)),
        ("topics", "i4", (MAX_TOPICS,)),  # Those that move a stock, strongest first. -1: no more.
        ("topic_strength", "f4", (MAX_TOPICS,)),
    ],
    align=True,
)


def neighbour_table(graph: CoreGraph) -> Records:
    """Shape (entities,). A neighbour is weaker the more entities share it."""
    count = len(graph.ids)
    relations = np.array(graph.relations, str)
    # An entity's first industry fills the industry levels. Any others are listed with its concepts.
    memberships = np.flatnonzero(np.isin(relations, ("in_industry", "part_of")))
    upward = np.zeros(len(relations), bool)
    upward[memberships[np.unique(graph.sources[memberships], return_index=True)[1]]] = True
    neighbours = np.zeros(count, NEIGHBOURS)
    neighbours["is_stock"] = [entity.startswith("stock:") for entity in graph.ids]
    neighbours["entities"] = -1

    above = np.full(count + 1, -1, np.int32)  # The spare last place makes -1 its own parent.
    above[graph.sources[upward]] = graph.targets[upward]
    level = np.arange(count, dtype=np.int32)
    for step in range(INDUSTRY_LEVELS):
        level = neighbours["entities"][:, step] = above[level]

    # A stock leads to its concepts, but a concept does not single out a few of its stocks.
    mutual = ~np.isin(relations, ("in_industry", "part_of", "has_concept", "issued_by"))
    # Sharing a fund or a topic says little about two stocks, and those would crowd out a stock's concepts.
    is_topic = np.array([entity.startswith("topic:") for entity in graph.ids], bool)
    close = (relations != IN_FUND) & ~((relations == MOVES) & is_topic[graph.sources])
    outward, mutual = ~upward & close, mutual & close
    sources = np.concatenate((graph.sources[outward], graph.targets[mutual]))
    targets = np.concatenate((graph.targets[outward], graph.sources[mutual]))
    members = np.bincount(
        np.concatenate((targets, neighbours["entities"][neighbours["entities"] >= 0])), minlength=count
    )
    leads_on = (members[targets] > 1) | neighbours["is_stock"][targets]
    _fill_rarest(neighbours["entities"][:, INDUSTRY_LEVELS:], sources[leads_on], targets[leads_on], members)

    neighbours["strength"] = np.where(
        neighbours["entities"] >= 0, 0.6 / (1 + np.log1p(members[neighbours["entities"]] / 10)), 0
    )
    neighbours["strength"][:, 0] *= 1.5

    neighbours["topics"] = -1
    for stock, moves in topics_of_stocks(graph).items():
        for nth, move in enumerate(moves[:MAX_TOPICS]):
            neighbours["topics"][stock, nth], neighbours["topic_strength"][stock, nth] = (
                move.topic,
                move.strength,
            )
    return neighbours


def _fill_rarest(table: Indices, sources: Indices, targets: Indices, members: Records) -> None:
    order = np.lexsort((targets, members[targets], sources))
    sources, targets = sources[order], targets[order]
    places = np.arange(len(sources)) - np.searchsorted(sources, sources)
    fits = places < table.shape[1]
    table[sources[fits], places[fits]] = targets[fits]
