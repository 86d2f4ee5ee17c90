"""Which published feeds hold something that has since been retracted, corrected or restricted."""

import time
from collections.abc import Callable, Iterable

import numpy as np

from models.arrays import Flags, Keys, Records, Times, kernel
from models.events.keys import key_of
from models.events.types import Rule
from models.ranking.index.key_table import key_table, row_of

CORRECTION_MEMORY_SECONDS = 7 * 86400


class Withdrawals:
    """Each story has a time: a feed that holds it and was sent before then is stale."""

    def __init__(self) -> None:
        self._retracted: list[int] = []
        self._corrected: dict[int, float] = {}
        self._restricted_at = 0.0

    def corrected(self, keys: Iterable[int], at: float) -> None:
        self._corrected |= {key: max(at, self._corrected.get(key, at)) for key in keys}

    def note_rule(self, rule: Rule, at: float) -> None:
        if rule.kind == "retract":
            self._retracted.append(key_of(rule.subject))
        elif rule.active:
            self._restricted_at = max(self._restricted_at, at)

    def stale_test(self, window: Keys, showable: Flags) -> Callable[[Records], Flags]:
        """A test for rows of `Published`, given the stories in the window."""
        oldest = time.time() - CORRECTION_MEMORY_SECONDS
        self._corrected = {key: at for key, at in self._corrected.items() if at > oldest}
        # Of two entries for a key, the later stands.
        corrected, barred = np.fromiter(self._corrected, np.int64), window[~showable]
        keys = np.concatenate([window, corrected, barred, np.array(self._retracted, np.int64)])
        times = np.full(len(keys), np.inf)
        times[: len(window) + len(corrected)] = [0.0] * len(window) + list(self._corrected.values())
        table = key_table(keys, len(keys))
        # The links of a story that has left the window are not at hand, so any restriction may cover it.
        return lambda rows: _stale(
            rows["sent"].copy(), rows["keys"].copy(), table, times, self._restricted_at
        )


@kernel
def _stale(sent: Times, keys: Keys, table: Records, times: Times, otherwise: float) -> Flags:
    stale: Flags = sent == 0
    for feed in range(len(sent)):
        for key in keys[feed]:
            if key >= 0:
                row = row_of(table, key)
                stale[feed] |= sent[feed] < (times[row] if row >= 0 else otherwise)
    return stale
