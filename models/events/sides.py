"""What a ledger's word for an entry means: a side of a trade, or an entry that is no trade."""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from typing import get_args

from models.events.types import Side

SIDES: tuple[Side, ...] = get_args(Side)
SKIP = "skip"

# The phrase that starts first decides, since a company's name may follow: DIVIDEND RECEIVED BEST BUY CO.
_PHRASES = {
    "short": "(?:sell|sold) short|short (?:sell|sale)|(?:sell|sold) to open|sto|融券卖出|卖空|沽空",
    "cover": "(?:buy|bought) to (?:cover|close)|(?:buy|bought) (?:short )?cover|buy back|买券还券",
    "buy": "buy|bought|bot|bto|reinvest shares|(?:dividend )?reinvestment|买入|買入",
    "sell": "sell|sold|sld|stc|卖出|賣出",
    SKIP: "deposits?|withdrawals?|dividends?|c?div|interest|fees?|tax(?:es)?|commissions?|cashback|"
    "cap(?:ital)? gains?|(?:currency|fx) conversion|(?:wire|bank|funds?|cash|moneylink) transfer|ach|"
    "card (?:debit|credit)|红利入账|股息|利息|银行转|证券转银行|银证转",
}
_PHRASE = re.compile(
    "|".join(f"(?P<{side}>(?<![a-z])(?:{words})(?![a-z]))" for side, words in _PHRASES.items())
)
_UNDONE = re.compile("cancel|reject|revers|bust|correct|撤|废")


class SideWords:
    """`words` are the producer's own, from [events.sides]."""

    def __init__(self, words: Mapping[str, str]) -> None:
        self._words = {side: side for side in map(str, SIDES)}
        self._words |= {word.casefold(): side for word, side in words.items()}
        self.meaning = lru_cache(maxsize=4096)(self._meaning)

    def _meaning(self, word: str | int) -> str | None:
        """A side, SKIP, or None if it is unknown."""
        text = unicodedata.normalize("NFKC", str(word)).strip().casefold()
        if text in self._words:
            return self._words[text]
        phrase = _PHRASE.search(" ".join(text[:200].replace("_", " ").split()))
        return phrase.lastgroup if phrase and not _UNDONE.search(text) else None
