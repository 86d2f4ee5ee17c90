"""What the master's Chinese names, taken together, show about the words in them."""

import re
from collections import Counter
from collections.abc import Sequence, Set
from itertools import pairwise

from models.news.text.chinese import MARK_AFTER, MARK_BEFORE
from models.news.text.lexicon import Lexicon, WordClass
from models.news.text.plain import HAN

_MARKED = re.compile(f"{MARK_BEFORE}?([{HAN}]{{2}}.*?){MARK_AFTER}?")


def bare_name(name: str) -> str:
    """Without the exchange's marks: "*ST康美" is "康美", and "万 科A" is "万科"."""
    name = "".join(name.split())
    return marked[1] if (marked := _MARKED.fullmatch(name)) else name


class NameStatistics:
    def __init__(
        self, lexicon: Lexicon, names: Sequence[str], legal_names: Sequence[str], rare_words: Set[str]
    ) -> None:
        self.lexicon, self.rare_words = lexicon, rare_words
        long_names = [name for name in set(map(bare_name, names)) if len(name) > 3]
        self.heads = Counter(name[:2] for name in long_names)
        self.tails = Counter(name[-2:] for name in long_names)
        self._legal_heads = Counter(name[:2] for name in legal_names)
        self._legal_pairs = Counter(a + b for name in legal_names for a, b in set(pairwise(name)))

    def is_registered_in(self, word: str) -> bool:
        """Legal names start with where the company is registered, and short names mostly leave that out."""
        return word == "中国" or self._legal_heads[word] >= self.heads[word] + 2

    def is_place(self, word: str) -> bool:
        zipf = self.lexicon.zipf(word)
        well_known = zipf > 4.05 and self.lexicon.word_class(word) is WordClass.PLACE
        city = zipf > 2.9 and self.lexicon.zipf(f"{word}市") > 0
        return well_known or city or self.is_registered_in(word)

    def is_trade(self, word: str) -> bool:
        """Many companies have it in their legal names, as they have 船舶 or 节能."""
        return self._legal_pairs[word] >= self.heads[word] + 4
