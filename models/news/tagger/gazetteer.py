"""Lists of names and words, as hints for a tagger. People's labels teach it how far to trust each."""

from collections.abc import Mapping

import numpy as np
from ahocorasick_rs import AhoCorasick, Implementation

from models.arrays import Keys
from models.news.tagger.tokens import Tokens

# An entry has three bits for each list, and sets the lowest. A token takes one of the three, as it
# is the entry's first token, within it, or its last.
LISTS = 20
FROM_NEWS = 1 << 3 * LISTS  # On every token of a sentence that the dictionary labelled, not a person.
HINTS = 3 * (LISTS + 1)


def in_list(number: int) -> int:
    return 1 << 3 * number


class Gazetteer:
    def __init__(self, entries: Mapping[str, int]) -> None:
        """Each entry, in lower case and on one line, with the lists that it is in."""
        self.entries = list(entries)
        self.lists = list(entries.values())
        self._matcher = AhoCorasick(self.entries, implementation=Implementation.NoncontiguousNFA)

    def hints(self, text: str, tokens: Tokens, flipped: Mapping[str, int] | None = None) -> Keys:
        """The bits of each token. `flipped` has bits to turn over in some entries, for this text only."""
        firsts = {start: number for number, start in enumerate(tokens.starts)}
        lasts = {end: number for number, end in enumerate(tokens.ends)}
        bits = [0] * len(tokens.starts)
        for entry, start, end in self._matcher.find_matches_as_indexes(text.lower(), overlapping=True):
            if start in firsts and end in lasts:
                first, last, lists = firsts[start], lasts[end], self.lists[entry]
                if flipped:
                    lists ^= flipped.get(self.entries[entry], 0)
                bits[first] |= lists
                for within in range(first + 1, last):
                    bits[within] |= lists << 1
                bits[last] |= lists << 2
        return np.array(bits, np.int64)
