"""A scene in which every feature of release 0.1.0 varies.

That release saved the model in this folder, with random feature weights so that each of them matters,
and gave scores.json for this scene. The term statistics are large, so the test learns them again.
"""

import random

from models.events.types import Click, Log, Trade
from tests.models.planted import HOUR, NOON, SYMBOLS, article

EVENTS = ["profit", "merger", "recall"]
USERS = ["ann", "bo", "cy", "stranger"]


def scene_log():
    rng, symbols = random.Random(0), SYMBOLS[::2]
    articles = [
        article(
            f"n{i}",
            (rng.choice(symbols), 1.0),
            *[(rng.choice(SYMBOLS[1::2]), 0.25)] * (i % 2),
            at=NOON - (30 - i) * HOUR,
            title=" ".join([rng.choice(EVENTS), "abcdefghij"[i % 10] * 3, "xyz"[i // 10] * 3]),
        )
        for i in range(30)
    ]
    trades = [
        Trade(user, rng.choice(symbols), side, NOON - 9 * HOUR, user + side)
        for user in USERS[:2]
        for side in ("buy", "watch")
    ]
    clicks = [
        Click(user, f"n{rng.randrange(20)}", NOON - 8 * HOUR + 1500 * (4 * turn + nth), f"{turn}")
        for turn in range(4)
        for nth, user in enumerate([*USERS[:3], "di"])
    ]
    return Log(articles, trades, clicks)
