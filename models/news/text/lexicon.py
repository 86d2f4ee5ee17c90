"""How common each word is in ordinary text, and its class. A model carries its own copy."""

from enum import IntEnum

from msgspec import Struct

LONGEST_CHINESE_WORD = 5
UNLISTED_CHARACTER = 2.0  # The Zipf frequency of a Chinese character that the lexicon lacks.


class WordClass(IntEnum):
    UNKNOWN = 0
    WORD = 1  # An ordinary word.
    NOUN = 2  # Chinese: an ordinary noun.
    OWNER = 3  # English: an ordinary word that takes "'s" as often as a name does.
    PROPER = 4
    PLACE = 5
    ORGANISATION = 6


ORDINARY = frozenset({WordClass.WORD, WordClass.NOUN, WordClass.OWNER})


class Lexicon(Struct, frozen=True):
    """Frequencies are on the Zipf scale: log10 of uses per billion words. English is in lower case."""

    frequencies: dict[str, float]
    sorts: dict[str, WordClass]  # Of the words that are not plain WORDs.
    simplified: dict[int, str]  # Traditional characters, for str.translate.

    def zipf(self, word: str) -> float:
        return self.frequencies.get(word, 0.0)

    def word_class(self, word: str) -> WordClass:
        return self.sorts.get(word, WordClass.WORD) if word in self.frequencies else WordClass.UNKNOWN

    def is_ordinary(self, word: str) -> bool:
        return self.word_class(word) in ORDINARY

    def word_at(self, text: str, start: int) -> str:
        """The longest Chinese word that starts there, or else the one character."""
        for end in range(min(start + LONGEST_CHINESE_WORD, len(text)), start + 1, -1):
            if text[start:end] in self.frequencies:
                return text[start:end]
        return text[start : start + 1]

    def phrase_zipf(self, text: str) -> float:
        """The frequency of Chinese text, cut into words in the likeliest way."""
        best = [9.0]  # Zipf 9 is a probability of 1.
        for end in range(1, len(text) + 1):
            score = best[-1] + self.frequencies.get(text[end - 1], UNLISTED_CHARACTER)
            for start in range(max(end - LONGEST_CHINESE_WORD, 0), end - 1):
                if zipf := self.frequencies.get(text[start:end]):
                    score = max(score, best[start] + zipf)
            best.append(score - 9)
        return best[-1]
