"""One user as an operator sees them: holdings, feed, and each reason's path through the graph."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from models.engine import Engine
from models.graph.core import CoreGraph
from models.ranking.request import Request
from streams.feeds.encoding import decode_feeds


def user_view(
    engine: Engine, user_id: str, facts: bytes, profile: dict[str, Any] | None
) -> dict[str, object]:
    """`profile` is the description of `facts`, or None for an unknown user."""
    graph = engine.model.graph
    (feed,) = decode_feeds(engine.recommend(Request({user_id: facts})))
    symbols = profile["symbols"] if profile else ()
    entities = {f"stock:{symbol}" for symbol in symbols}.union(*(item.reason.path for item in feed.items))
    return {
        "profile": profile,
        "opted_out": engine.controls.opted_out(user_id),
        "feed": feed,
        "names": {entity: graph.names[graph.index[entity]] for entity in entities if entity in graph.index},
        "edges": [_edges(graph, item.reason.path) for item in feed.items],
    }


def _edges(graph: CoreGraph, path: Sequence[str]) -> list[dict[str, object]]:
    return [_edge(graph, graph.index[here], graph.index[there]) for here, there in pairwise(path)]


def _edge(graph: CoreGraph, here: int, there: int) -> dict[str, object]:
    """The relation between two neighbours, and whether it points along the path."""
    for source, target in ((here, there), (there, here)):
        for edge in np.flatnonzero((graph.sources == source) & (graph.targets == target)):
            return {"relation": graph.relations[edge], "forward": source == here}
    return {"relation": "", "forward": True}
