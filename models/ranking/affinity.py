"""One user's affinity for every entity, so that matching an article to them takes a few look-ups.

The table is scratch space: a kernel fills it for one user, uses it, and clears it for the next.
"""

import numpy as np

from models.arrays import Records, leaf
from models.ranking.index.articles import ArticleIndex
from models.ranking.index.neighbours import INDUSTRY_LEVELS, MAX_NEIGHBOURS, MAX_TOPICS
from models.ranking.users import FOLLOWS, HOLDS, size_weight

AFFINITY = np.dtype(
    [
        ("relation", "i4"),  # The user's own relation to the entity, or 0.
        ("stance", "i4"),  # These three are those of their interest in it, if they have one.
        ("fund", "i4"),
        ("exposure", "f4"),
        ("traded", "f4"),  # Its share of their trades.
        ("read", "f4"),  # Its share of their reading.
        ("tag", "f4"),  # Their interests spread to neighbouring entities, at about unit length.
        ("industry", "f4"),  # How much it is an industry of their stocks.
        ("source", "i4"),  # The interest of theirs whose strongest neighbour it is.
        ("closeness", "f4"),  # The strength of that link, times their relation to the source.
        ("topic", "f4"),  # How strongly it moves a holding of theirs, which is `moved`.
        ("moved", "i4"),
    ]
)
SPREAD = 32  # Holdings, and this many of the strongest interests, are spread to their neighbours.


def affinity_table(index: ArticleIndex) -> Records:
    """Shape (entities,), and clear."""
    return index.scratch("affinity", len(index.neighbours), AFFINITY)


@leaf
def fill_affinity(affinity: Records, interests: Records, neighbours: Records) -> None:
    traded = read = square = 1e-9
    for interest in interests:
        traded, read = traded + interest["traded"], read + interest["read"]
        square += (interest["traded"] + interest["read"]) ** 2
    for nth, interest in enumerate(interests):
        own, near, relation = (
            affinity[interest["entity"]],
            neighbours[interest["entity"]],
            interest["relation"],
        )
        weight = (interest["traded"] + interest["read"]) / np.sqrt(square)
        own["relation"], own["tag"] = relation, own["tag"] + weight
        own["traded"], own["read"] = interest["traded"] / traded, interest["read"] / read
        own["stance"], own["fund"], own["exposure"] = (
            interest["stance"],
            interest["fund"],
            interest["exposure"],
        )
        if nth >= SPREAD and relation != HOLDS:
            continue
        size = size_weight(interest["exposure"]) if relation == HOLDS else 0.5 * weight
        for j in range(MAX_TOPICS if relation >= FOLLOWS else 0):
            if near["topics"][j] < 0:
                break
            topic = affinity[near["topics"][j]]
            if size * near["topic_strength"][j] > topic["topic"]:
                topic["topic"], topic["moved"] = size * near["topic_strength"][j], interest["entity"]
        for j in range(MAX_NEIGHBOURS):
            if near["entities"][j] < 0:
                continue
            other, strength = affinity[near["entities"][j]], near["strength"][j]
            other["tag"] += weight * strength
            if j < INDUSTRY_LEVELS and relation >= FOLLOWS:
                other["industry"] = max(other["industry"], size)
            if relation * strength > other["closeness"]:
                other["source"], other["closeness"] = interest["entity"], relation * strength


@leaf
def clear_affinity(affinity: Records, interests: Records, neighbours: Records) -> None:
    for interest in interests:
        _clear(affinity[interest["entity"]])
        for other in neighbours[interest["entity"]]["entities"]:
            if other >= 0:
                _clear(affinity[other])
        for topic in neighbours[interest["entity"]]["topics"]:
            if topic < 0:
                break
            affinity[topic]["topic"] = 0


@leaf
def _clear(own: Records) -> None:
    own["relation"] = own["traded"] = own["read"] = own["tag"] = own["industry"] = own["closeness"] = 0
