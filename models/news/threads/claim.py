"""What a story claims, in a form that does not depend on its wording."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeVar

from models.events.types import Article
from models.graph.master import Security
from models.news.headlines.labels import without_label
from models.news.headlines.terms import LONGEST_TEXT, Term, terms_of, words_in
from models.news.text.plain import HAN, Normaliser

Item = TypeVar("Item")

LEAD_CHARACTERS = 200
LONGEST_MARKUP = 3000  # Of a body, to find them in.

# Each maps a concept to the answer that it gives to one question, such as "up or down?".
QUESTIONS = {
    "direction": dict.fromkeys(("rise", "surge", "raise", "upgrade", "holder_buys"), "up")
    | dict.fromkeys(("fall", "plunge", "cut", "downgrade", "holder_sells"), "down")
    | {"keep": "unchanged"},
    "surprise": {"beat": "beat", "miss": "miss"},
    "sign": {"profit": "profit", "loss": "loss"},
    "side": {"acquire": "buyer", "divest": "seller"},
    "period": {period: period for period in ("q1", "q2", "q3", "q4")},
    "session": {"at_open": "open", "at_close": "close"},
    "role": {role: role for role in ("ceo", "cfo", "chair", "officer")},
}
_ANSWERS = {
    concept: (question, answer) for question, by in QUESTIONS.items() for concept, answer in by.items()
}
_MEASURES = frozenset(("profit", "loss", "revenue", "guidance", "dividend", "shares"))
_SYNONYMS = {
    "surge": "rise",
    "plunge": "fall",
    "takeover": "acquire",
    "change_of_control": "acquire",
    "results": "profit",
}
# The phrases of these concepts are not synonyms: oil is not gold.
_CATEGORIES = frozenset(
    (
        *("commodity", "regulator", "central_bank", "accident", "debt", "volume", "reprimand"),
        *("filing", "roundup", "schedule", "publicity", "advice", "minor"),
    )
)
_REACTION = frozenset(("shares", "rise", "fall", "surge", "plunge", "percent", "number", "today", "filler"))
_COMMENT = frozenset(("analyst", "question", "explainer", "advice", "roundup"))
_IGNORED = frozenset(("filler", "company", "break", "today", "report", "deal", "agree", "quarter", "at_most"))

_REVISION = re.compile(
    r"^\W*(?:(?:update|wrapup|corrected|correction|correcting and replacing|refile|rpt|更新|更正|修正)"
    r"(?: ?\d+)? ?[-:)\]】]+ ?)+|[-(] ?(?:updated?|corrected|更新|更正)(?: \d+)?\)?$",
    re.IGNORECASE,
)
_CORRECTION = re.compile("correct|更正|修正", re.IGNORECASE)
_MISTAKE = re.compile(r"\(not [^)]*\)")  # As a correction repeats it.
_LEAD_WORD = re.compile(rf"(?=([{HAN}]{{2}}))|([^\W{HAN}]+)")
_ENDING = re.compile(r"(?<=\w{3})(?:'s|ies|ied|ing|es|ed|[sey])$")
_YEAR = re.compile(r"20[1-4]\d")


class Figure(NamedTuple):
    unit: str  # Figures of different units cannot contradict each other.
    digits: str


class Claim:
    def __init__(self, article: Article, normaliser: Normaliser, names: frozenset[str] = frozenset()) -> None:
        """`names` are the words in its subjects' names, which say nothing about the event."""
        self.event, self.importance = article.event, article.importance
        self._body, self._normaliser = article.body[:LONGEST_MARKUP], normaliser
        title = normaliser.plain(article.title[: 4 * LONGEST_TEXT]).text.strip()
        label = _REVISION.search(title)
        self.corrected = bool(label and _CORRECTION.search(label[0]))
        title = _REVISION.sub("", title) if label else title
        self.revised = bool(label)  # The wire says that it replaces an earlier story.
        self.title = _MISTAKE.sub("", without_label(title).lower()).strip() or article.id
        parsed = _ParsedHeadline(self.title, names)
        self.figures, self.concepts = shared(frozenset(parsed.figures)), shared(frozenset(parsed.concepts))
        self.verbs = shared(frozenset(parsed.verbs))
        self.answers = {key: shared(frozenset(answers)) for key, answers in parsed.answers.items()}
        self.sequence = tuple(map(sys.intern, parsed.sequence))

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(self.sequence)

    @property
    def is_comment(self) -> bool:
        return not _COMMENT.isdisjoint(self.concepts)

    @cached_property
    def lead(self) -> frozenset[str]:
        """The words that open the body. Most comparisons are settled without them."""
        text = self._normaliser.plain("", self._body).text[:LEAD_CHARACTERS].lower()
        return frozenset(pair or word for pair, word in _LEAD_WORD.findall(text))


@lru_cache(maxsize=4096)
def shared(items: frozenset[Item]) -> frozenset[Item]:
    """One copy of each common set. A set takes over 200 bytes, and the window has several for each story."""
    return items


class _ParsedHeadline:
    def __init__(self, title: str, names: frozenset[str]) -> None:
        self.figures: set[Figure] = set()
        self.concepts: set[str] = set()
        # By question, and by question and measure: ("direction", "profit") may be {"up"}.
        self.answers: dict[tuple[str, str], set[str]] = {}
        self.sequence: list[str] = []  # Concepts, stems of other words, and other Chinese characters.
        self.verbs: set[str] = set()  # Words of no known concept that may say what happened.
        for place, clause in enumerate(_clauses(terms_of(title))):
            self._read(clause, names, aside=place > 0 and bool(self.sequence))

    def _read(self, clause: Sequence[Term], names: frozenset[str], *, aside: bool) -> None:
        concepts = {concept for term in clause for concept in term.concepts}
        # "…, shares fall 8%" changes by the minute, and is not the news.
        if aside and "shares" in concepts and concepts <= _REACTION and len(concepts) > 1:
            return
        renamed = _SYNONYMS | _in_context(concepts)
        for text, meanings in clause:
            if "number" in meanings or "percent" in meanings:
                self.figures.add(_figure(text))
            elif text in names:
                continue
            elif not meanings:
                if text.endswith("ed") or (text.endswith("s") and not self.sequence):
                    self.verbs.add(_stem(text))
                self.sequence.append(_stem(text))
            else:
                self.figures.update(_figure(word) for word in text.split() if word.isdigit())
                for concept in meanings:
                    self._note(renamed.get(concept, concept), text, concepts & _MEASURES)

    def _note(self, concept: str, text: str, measures: set[str]) -> None:
        self.concepts.add(concept)
        if concept not in _IGNORED:
            self.sequence.append(_stem(text) if concept in _CATEGORIES else concept)
        if concept in _ANSWERS:
            question, answer = _ANSWERS[concept]
            for measure in ("", *measures):
                self.answers.setdefault((question, measure), set()).add(answer)


class ClaimReader:
    """Reads claims without the names of their subjects, which one wire gives in full and another shortens."""

    def __init__(self, securities: Iterable[Security], normaliser: Normaliser) -> None:
        self._securities = {f"stock:{security.symbol}": security for security in securities}
        self._normaliser = normaliser
        self._names: dict[str, frozenset[str]] = {}

    def read(self, article: Article) -> Claim:
        return Claim(article, self._normaliser, frozenset().union(*map(self._name_words, article.subjects)))

    def _name_words(self, stock: str) -> frozenset[str]:
        if stock not in self._names and (security := self._securities.get(stock)):
            names = " ".join((security.symbol, security.name, *security.aliases))
            words = words_in(self._normaliser.fold(names))
            self._names[stock] = frozenset((*words, *(f"{word}'s" for word in words if word.isascii())))
        return self._names.get(stock, frozenset())


def _in_context(concepts: set[str]) -> dict[str, str]:
    """Concepts that mean another beside a third: to cut jobs is a layoff, and to win approval is approval."""
    if "jobs" in concepts or "layoff" in concepts:
        return {"cut": "layoff", "cancel": "layoff", "jobs": "filler"}
    if "approve" in concepts or "contract" in concepts:
        return {"win": "filler", "pass": "approve"}
    if "off_market" in concepts:
        return {"cancel": "recall", "off_market": "filler"}
    if "trading" in concepts and not concepts.isdisjoint(("halt", "resume")):
        return {"trading": "shares"}
    if "cancel" in concepts:
        return {"cancel": "halt"} if "dividend" in concepts else {"talks": "filler"}
    return {}


def _clauses(terms: Sequence[Term]) -> Iterator[Sequence[Term]]:
    start = 0
    for place, term in enumerate(terms):
        if "break" in term.concepts:
            yield terms[start:place]
            start = place + 1
    yield terms[start:]


def _stem(word: str) -> str:
    return _ENDING.sub("", word) if len(word) > 3 else word


def _figure(text: str) -> Figure:
    digits = text.removesuffix(" %").replace(",", "")
    unit = "percent" if text.endswith("%") else "year" if _YEAR.fullmatch(text) else "other"
    return Figure(unit, digits.rstrip("0").rstrip(".") if "." in digits else digits)
