"""Fills the gazetteer: with the names that people labelled, the master's, and Chinese words by class."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ahocorasick_rs import AhoCorasick

from models.news.names import SURE, Name
from models.news.tagger.examples import Example
from models.news.tagger.gazetteer import Gazetteer, in_list
from models.news.text.frequencies import chinese_parts_of_speech
from models.news.text.plain import has_han, splits_a_word

# Where each group of lists starts.
COMPANIES, OTHER_NAMES, MASTER, WORDS = 0, 4, 8, 11
# jieba's classes: organisations, people, foreign names, places, other names, abbreviations, nouns, verbs.
_CLASSES = {"nt": 0, "nr": 1, "nrfg": 1, "nrt": 2, "ns": 3, "nz": 4, "j": 5, "n": 6, "v": 7}
_ANY_OTHER_CLASS = 8
FAINTEST_PRIOR = -3.0  # A derived form below this is hardly ever the company.


class LabelledNames:
    """Grades each name by how often its occurrences were labelled, as a company and as anything else."""

    def __init__(self, labelled: Sequence[Example]) -> None:
        self._labels = Counter(label for example in labelled for label in _labels(example))
        self._names = list(dict.fromkeys(name for name, _ in self._labels))
        self._matcher = AhoCorasick(self._names)
        self._seen = Counter(name for example in labelled for name in self._occurrences(example))
        self.lists = {name: self._lists(name, Counter(), 0) for name in self._names}

    def left_out(self, example: Example) -> dict[str, int]:
        """The bits that would differ without this example, whose hints must not give its labels away."""
        own = Counter(_labels(example))
        seen = Counter(self._occurrences(example))
        return {name: self.lists[name] ^ self._lists(name, own, times) for name, times in seen.items()}

    def _lists(self, name: str, own: Counter[tuple[str, int]], own_times: int) -> int:
        lists, seen = 0, self._seen[name] - own_times
        for group in (COMPANIES, OTHER_NAMES):
            if times := self._labels[name, group] - own[name, group]:
                grade = 0 if times < 0.3 * seen else 1 if times < 0.7 * seen else 2 if times == 1 else 3
                lists |= in_list(group + grade)
        return lists

    def _occurrences(self, example: Example) -> Iterator[str]:
        text = example.text.lower()
        matches = self._matcher.find_matches_as_indexes(text, overlapping=True)
        return (self._names[name] for name, start, end in matches if not splits_a_word(text, start, end))


def build_gazetteer(labelled: LabelledNames, master: Sequence[Name]) -> Gazetteer:
    entries = defaultdict(int, labelled.lists)
    for name in master:
        if name.form != "term" and name.prior > FAINTEST_PRIOR:
            grade = 0 if name.prior >= SURE else 1 if name.prior > -1 else 2
            entries[" ".join(name.spelling.lower().split())] |= in_list(MASTER + grade)
    if any(map(has_han, labelled.lists)):
        for word, part in chinese_parts_of_speech():
            if len(word) > 1:
                entries[word.lower()] |= in_list(WORDS + _CLASSES.get(part, _ANY_OTHER_CLASS))
    return Gazetteer(entries)


def _labels(example: Example) -> Iterator[tuple[str, int]]:
    for start, end, kind in example.spans:
        if end - start > 1:
            yield example.text[start:end].lower(), COMPANIES if kind in ("company", "stock") else OTHER_NAMES
