"""The rule that pinned stories come first."""

import numpy as np

from models.ranking.pinned import first_pins, pinned_rows
from models.ranking.request import Context
from models.ranking.rules.selection import PINNED, Selection


class PinRule:
    """The latest pin goes on top. As the last rule, it undoes what the others did to a pinned story."""

    explanation = "It gave way to a pinned story."

    def apply(self, context: Context, selection: Selection) -> None:
        if not context.window.pins:
            return
        starts, rows = selection.candidates
        users = np.repeat(np.arange(len(context.users)), np.diff(starts))
        pins = first_pins(context, users, rows)
        chosen = np.flatnonzero(pins >= 0)
        lifts = len(context.window.pins) - pins[chosen]
        tops = [selection.scores[starts[user] : starts[user + 1]].max() for user in users[chosen].tolist()]
        selection.scores[chosen], selection.priorities[chosen] = tops + lifts, PINNED + lifts
        selection.pinned = context.cached(pinned_rows)

    def particulars(self, context: Context, row: int) -> str:
        rows = np.unique(context.cached(pinned_rows)[0])
        pinned = context.window.index.articles_at(rows[rows >= 0])
        return f"Pinned for this user: {', '.join(article.id for article in pinned)}."
