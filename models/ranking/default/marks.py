"""One user's interests written onto the entities, so that matching an article is a few look-ups.

The table is scratch space: marked for a user, used, and wiped for the next.
"""

import numpy as np

from models.arrays import Records, leaf
from models.ranking.readers import FOLLOWS, HOLDS
from models.ranking.window.ties import LEVELS, WIDTH

MARK = np.dtype(
    [
        ("bond", "i4"),  # The user's own bond with the entity, or 0.
        ("traded", "f4"),  # Its share of their trades,
        ("read", "f4"),  # and of their reading.
        ("tag", "f4"),  # Their interests spread over ties, at about unit length.
        ("industry", "f4"),  # How much it is an industry of their stocks.
        ("source", "i4"),  # The interest that ties it most closely to them,
        ("closeness", "f4"),  # and how closely.
    ]
)
SPREAD = 32  # So many of the strongest interests lead on to other entities.


@leaf
def mark(marks: Records, interests: Records, ties: Records) -> None:
    traded = read = square = 1e-9
    for interest in interests:
        traded, read = traded + interest["traded"], read + interest["read"]
        square += (interest["traded"] + interest["read"]) ** 2
    for nth, interest in enumerate(interests):
        own, tie = marks[interest["entity"]], ties[interest["entity"]]
        weight = (interest["traded"] + interest["read"]) / np.sqrt(square)
        own["bond"], own["tag"] = interest["bond"], own["tag"] + weight
        own["traded"], own["read"] = interest["traded"] / traded, interest["read"] / read
        if nth >= SPREAD and interest["bond"] != HOLDS:
            continue
        for j in range(WIDTH):
            if tie["to"][j] < 0:
                continue
            tied = marks[tie["to"][j]]
            tied["tag"] += weight * tie["strength"][j]
            if j < LEVELS and interest["bond"] >= FOLLOWS:
                tied["industry"] = max(tied["industry"], 1.0 if interest["bond"] == HOLDS else 0.5 * weight)
            if interest["bond"] * tie["strength"][j] > tied["closeness"]:
                tied["source"], tied["closeness"] = interest["entity"], interest["bond"] * tie["strength"][j]


@leaf
def wipe(marks: Records, interests: Records, ties: Records) -> None:
    for interest in interests:
        _clear(marks[interest["entity"]])
        for tied in ties[interest["entity"]]["to"]:
            if tied >= 0:
                _clear(marks[tied])


@leaf
def _clear(own: Records) -> None:
    own["bond"] = own["traded"] = own["read"] = own["tag"] = own["industry"] = own["closeness"] = 0
