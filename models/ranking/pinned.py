"""Which of the pinned stories each user of a request is due."""

import numpy as np

from models.arrays import Indices, Records
from models.ranking.portfolio import IN_FUND
from models.ranking.request import Context


def pinned_rows(context: Context) -> Indices:
    """Shape (users, pins): the row of each of the window's pins, or -1 for a user whom it is not for.

    A holder is long or short in the stock, or has options on it.
    """
    pins, (_, starts, interests, _, _) = context.window.pins, context.users.interests
    rows = np.full((len(context.users), len(pins)), -1, np.int32)
    own = interests[starts[0] : starts[-1]]
    held = np.where(own["stance"] > IN_FUND, own["entity"], -1)
    for nth, pin in enumerate(pins):
        if pin.stock < 0:
            rows[:, nth] = pin.row
        else:
            rows[np.searchsorted(starts - starts[0], np.flatnonzero(held == pin.stock), "right") - 1, nth] = (
                pin.row
            )
    return rows


def first_pins(context: Context, users: Records, rows: Indices) -> Records:
    """For pairs of a user and a row: the place among the window's pins of the first that applies, or -1."""
    places, pinned = np.full(rows.shape, -1), context.cached(pinned_rows)
    for nth in reversed(range(pinned.shape[1])):
        places[(rows >= 0) & (pinned[users, nth] == rows)] = nth
    return places
