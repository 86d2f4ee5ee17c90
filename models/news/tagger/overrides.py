"""Names that people labelled the same way nearly every time. The network forgets many rare ones."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ahocorasick_rs import AhoCorasick, MatchKind

from models.news.mention import Span, SpanKind, by_place
from models.news.tagger.examples import Example
from models.news.text.plain import splits_a_word

AGREEMENT = 0.7  # The share of a name's occurrences that must carry its label.


class LabelOverrides:
    def __init__(self, labelled: Sequence[Example]) -> None:
        labels: dict[str, Counter[SpanKind]] = defaultdict(Counter)
        for example in labelled:
            for start, end, kind in example.spans:
                if end - start > 1:
                    labels[example.text[start:end]][kind] += 1
        self._matcher = AhoCorasick(list(labels), matchkind=MatchKind.LeftmostLongest)
        seen = Counter(name for example in labelled for name, _, _ in self._matches(example.text))
        usual = (counts.most_common(1)[0] for counts in labels.values())
        self._kinds = {
            name: kind for name, (kind, count) in enumerate(usual) if count >= AGREEMENT * seen[name]
        }

    def correct(self, text: str, tagged: Sequence[Span]) -> list[Span]:
        """A remembered name replaces what the network saw there, unless that is a longer name around it."""
        covering = by_place(tagged)
        spans = set(tagged)
        for name, start, end in self._matches(text):
            overlapping = {covering[place] for place in range(start, end) if place in covering}
            longer = any(a <= start and end <= b and b - a > end - start for a, b, _ in overlapping)
            if name in self._kinds and not longer:
                spans -= overlapping
                spans.add(Span(start, end, self._kinds[name]))
        return sorted(spans)

    def _matches(self, text: str) -> Iterator[tuple[int, int, int]]:
        matches = self._matcher.find_matches_as_indexes(text)
        return ((name, start, end) for name, start, end in matches if not splits_a_word(text, start, end))
