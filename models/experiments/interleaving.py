"""Team-draft interleaving: two rankers take turns to add their best story that the feed lacks."""

from collections.abc import Sequence

import numpy as np

from models.arrays import Floats, Indices, Keys, Records, kernel
from models.events.keys import key_of

TEAMS = ("a", "b")
NO_TEAM = -1


def interleave(
    user_ids: Sequence[str], ranked: Sequence[tuple[Indices, Floats]], entries: Records
) -> tuple[Indices, Floats, Indices]:
    """Each team's rows and scores, shape (users, size), give the feed's rows, scores and teams."""
    rows, scores = map(np.stack, zip(*ranked, strict=True))
    # The coins follow from the user and the two lists, so a feed changes only when one of those does.
    keys = np.where(rows >= 0, entries["key"][rows], 0)
    seeds = np.array(list(map(key_of, user_ids)), np.int64) + keys.sum(axis=(0, 2))
    return _draft(rows, scores, entries["thread"][rows], seeds)


@kernel
def _draft(rows: Indices, scores: Floats, threads: Keys, seeds: Keys) -> tuple[Indices, Floats, Indices]:
    _, users, size = rows.shape
    feed, feed_scores = np.full((users, size), -1, np.int32), np.zeros((users, size), np.float32)
    teams, taken, best = (
        np.full((users, size), NO_TEAM, np.int32),
        np.empty(size, np.int64),
        np.empty(2, np.int64),
    )
    for user in range(users):
        best[:], lead, agreed = 0, 0, True  # `lead` is the first team's picks less the second's.
        for place in range(size):
            for team in range(2):
                while best[team] < size and threads[team, user, best[team]] in taken[:place]:
                    best[team] += 1
                if best[team] < size and rows[team, user, best[team]] < 0:
                    best[team] = size
            if best[0] == size and best[1] == size:
                break
            both = best[0] < size and best[1] < size
            agreed = agreed and both and rows[0, user, best[0]] == rows[1, user, best[1]]
            if not both:
                team = int(best[0] == size)
            else:
                team = int(lead > 0) if lead else (seeds[user] >> (place // 2)) & 1
            feed[user, place] = rows[team, user, best[team]]
            feed_scores[user, place] = scores[team, user, best[team]]
            taken[place] = threads[team, user, best[team]]
            # A top that the lists share, or a pick with no rival left, says nothing of which is better.
            if both and not agreed:
                teams[user, place] = team
                lead += 1 - 2 * team
    return feed, feed_scores, teams
