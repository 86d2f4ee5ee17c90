"""Names that the exchange has given since the master was saved: *ST易录 for 易华录, 三力制药 for 贵州三力."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from models.graph.master import Security
from models.news.linking.chinese.context import FILING, cue_after
from models.news.linking.chinese.name_statistics import bare_name
from models.news.names import Candidate, Name
from models.news.text.lexicon import Lexicon
from models.news.text.plain import HAN, PlainText, has_han

CLEAR = 4.0  # The score of the only company that fits, or of the one that fits best.
UNCLEAR = -1.0  # That of each of several. The story must then tell them apart.
MOST_FITTING = 12
EVERYDAY_WORD = 5.0  # On the Zipf scale. ST企业 stands for all such companies.

# Under a warning or while being delisted, a company keeps two characters of its name.
_MARKED = re.compile(rf"(?:\*ST|(?<![A-Za-z*])ST|退市) ?([{HAN}]{{2}})")


class RenamedFinder:
    def __init__(self, securities: Sequence[Security], lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._by_pair: dict[str, list[Security]] = defaultdict(list)
        for security in securities:
            if has_han(security.name) and len(bare := bare_name(security.name)) <= 5:
                for pair in dict.fromkeys(combinations(bare, 2)):
                    self._by_pair["".join(pair)].append(security)

    def candidates(self, plain: PlainText, known: Sequence[Candidate]) -> Iterator[Candidate]:
        """`known` has what the master's own names matched, which comes first."""
        text = plain.text
        if not self._by_pair or text.isascii():
            return
        listed = {c.end for c in known if c.name.form == "listed" and c.name.prior > 0}
        for marked in _MARKED.finditer(text):
            plain_word = marked[0].startswith("退市") and not cue_after(text, marked.end())  # 退市风险.
            if not plain_word and listed.isdisjoint(range(marked.end(), marked.end() + 3)):
                yield from (_candidate(marked, *fit) for fit in self._fitting(marked[1]))
        if (filing := FILING.match(text)) and filing.end(1) not in listed:
            head, tail = filing[1][:2], filing[1][2:]
            owners = [s for s in self._by_pair.get(head, ()) if tail in s.company.partition(head)[2]]
            if len(owners) == 1:
                yield from (_candidate(use, owners[0], CLEAR) for use in re.finditer(filing[1], text))

    def _fitting(self, pair: str) -> list[tuple[Security, float]]:
        securities = self._by_pair.get(pair, [])
        if len(securities) > MOST_FITTING or self._lexicon.zipf(pair) > EVERYDAY_WORD:
            return []
        fits = [_fit(pair, security) for security in securities]
        clear = [fit == max(fits) and fits.count(fit) == 1 for fit in fits]
        return [(s, CLEAR if is_clear else UNCLEAR) for s, is_clear in zip(securities, clear, strict=True)]


def _fit(pair: str, security: Security) -> tuple[bool, bool, bool]:
    """A company that is under a warning already, then one whose name starts or ends so, then a short name."""
    bare = bare_name(security.name)
    return (
        "ST" in security.name and len(bare) > 2,
        bare.startswith(pair) or bare.endswith(pair),
        len(bare) < 4,
    )


def _candidate(match: re.Match[str], security: Security, score: float) -> Candidate:
    entities = (f"stock:{security.symbol}",)
    return Candidate(*match.span(), Name(match[0], entities, "renamed", score), entities, score)
