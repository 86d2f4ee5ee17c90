"""Finds every place where a name in the index stands, and weighs each in its own sentence."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from ahocorasick_rs import AhoCorasick, Implementation

from models.graph.master import Security
from models.news.linking.chinese import context as chinese
from models.news.linking.chinese.renamed import RenamedFinder
from models.news.linking.codes import find_codes
from models.news.linking.english import context as english
from models.news.linking.name_index import NameIndex
from models.news.names import SEPARATORS, SURE, Candidate, Name
from models.news.text.lexicon import Lexicon
from models.news.text.plain import PlainText, has_han, splits_a_word

IN_BOILERPLATE = -50.0  # A score that no evidence overcomes.

_KEPT = np.ones(129, np.bool_)  # By code point; the last stands for all beyond ASCII.
_KEPT[list(SEPARATORS.encode())] = False
_ALPHANUMERIC = np.array([chr(code).isalnum() for code in range(129)])
_DROP_SEPARATORS = re.compile(f"[{re.escape(SEPARATORS)}]+")
_CHINESE_BREAK = re.compile(r"[,.\n]")
_SENTENCE_BREAK = re.compile(r"[a-z]{3}\. | - |\n\n")
_KANA = re.compile(r"[\u3041-\u3096]")


class CandidateFinder:
    def __init__(self, name_index: NameIndex, lexicon: Lexicon, securities: Sequence[Security]) -> None:
        self._renamed = RenamedFinder(securities, lexicon)
        self._full_names = {f"stock:{s.symbol}": (s.company or s.name).lower() for s in securities}
        self._tickers = name_index.tickers
        self._rivals = list(name_index.names.values())
        self._lexicon = lexicon
        self._matcher = AhoCorasick(list(name_index.names), implementation=Implementation.ContiguousNFA)

    def candidates(self, plain: PlainText, boilerplate: Sequence[tuple[int, int]]) -> list[Candidate]:
        """In order of start. They may overlap, but none lies within a longer one that is sure."""
        text = plain.text
        found = [*self._names(plain), *find_codes(text, self._tickers)]
        found += list(self._renamed.candidates(plain, found))
        found.sort(key=lambda candidate: (candidate.start, -candidate.end))
        weighed = []
        sure_start = sure_end = 0
        skipped = bytearray(len(text))
        for start, end in boilerplate:
            skipped[start:end] = b"\1" * (end - start)
        for candidate in found:
            start, end = candidate.start, candidate.end
            if end <= sure_end and (start, end) != (sure_start, sure_end):
                continue
            if skipped[start]:
                candidate.score = IN_BOILERPLATE
                if text[start:end].isupper() and text.startswith(",", end):  # A dateline.
                    candidate.bearer = "place"
            else:
                self._weigh(candidate, text)
            weighed.append(candidate)
            if candidate.score >= SURE and end > sure_end:
                sure_start, sure_end = start, end
        return weighed

    def _names(self, plain: PlainText) -> Iterator[Candidate]:
        text = plain.text
        codes = np.frombuffer(f" {text} ".encode("utf-32-le", "surrogatepass"), np.uint32)
        places = _KEPT.take(codes[1:-1], mode="clip").nonzero()[0].tolist()
        in_word = _ALPHANUMERIC.take(codes, mode="clip")
        mid_word = (in_word[:-1] & in_word[1:]).tobytes()  # By offset. Most matches are inside longer words.
        squeezed = _DROP_SEPARATORS.sub("", text).lower()
        japanese = not text.isascii() and len(_KANA.findall(text)) > len(text) / 10
        for index, first, last in self._matcher.find_matches_as_indexes(squeezed, overlapping=True):
            start, end = places[first], places[last - 1] + 1
            if mid_word[start] or mid_word[end]:
                continue
            if splits_a_word(text, start, end) or start < plain.title_end < end:
                continue
            for name in self._rivals[index]:
                # Japanese shares its characters with Chinese, but not its words.
                if _holds_together(text[start:end], name) and not (
                    japanese and name.prior < chinese.DISTINCT
                ):
                    yield Candidate(start, end, name, name.entities, name.prior)

    def _weigh(self, candidate: Candidate, text: str) -> None:
        name = candidate.name
        if name.form in ("code", "renamed"):
            return
        if name.form == "term":
            if has_han(name.spelling):
                candidate.score -= chinese.broken_words(text, candidate.start, candidate.end, self._lexicon)
        elif has_han(name.spelling):
            chinese.weigh(candidate, text, self._lexicon)
        else:
            english.weigh(candidate, text, self._lexicon, self._full_names.get(name.entities[0], ""))
            if has_han(text, candidate.end, candidate.end + 2):
                candidate.score += min(chinese.cue_after(text, candidate.end), 3.0)


def _holds_together(written: str, name: Name) -> bool:
    """Keys ignore separators and case, so a match may be an accident of the words next to each other."""
    if written == name.spelling:
        return True
    if has_han(written):
        return not _CHINESE_BREAK.search(written) and (" " not in written or len(name.spelling) > 2)
    if name.form == "term":
        same = written.lower().replace("-", " ") == name.spelling.lower().replace("-", " ")
        return same and not name.spelling.isupper()
    return not _SENTENCE_BREAK.search(written)
