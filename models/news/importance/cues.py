"""What the rules look for in a text: its concepts, which follow which, and how large its numbers are."""

import re
from collections.abc import Sequence
from itertools import pairwise

from models.news.headlines.terms import COMPANY, Term

NEAR = 4  # Terms: in "cuts its full-year profit outlook", the outlook is near the cut.
NEAR_CHARACTERS = 8  # The same for Chinese, where an unknown word is several terms.
PERCENTAGES = (5, 10, 30)
LARGE_IN_HUNDRED_MILLIONS = 10  # Of yuan: about what "billion" marks in a dollar market, for its companies.
MANY_COMPANIES = 4
DERIVED = frozenset(
    (
        "company_bought",
        "company_late",
        "company_speaks",
        "many_companies",
        "large",
        *(f"percent{step}" for step in PERCENTAGES),
    )
)


def cues_of(terms: Sequence[Term]) -> set[str]:
    """Each concept; `a>b` where b is soon after a in one clause; and `a>>b` where it is the next term."""
    cues: set[str] = set()
    before: list[tuple[int, str]] = []
    for place, (text, concepts) in enumerate(terms):
        if not concepts or concepts == ("filler",):
            continue
        if "break" in concepts:
            before.clear()
            continue
        if "change_of_control" in concepts and COMPANY in text:
            cues.add("company_bought")
        concepts += _sizes(terms, place)
        reach = _reach(text)
        for concept in concepts:
            cues.add(concept)
            for earlier, other in reversed(before):
                if place - earlier > reach:
                    break
                cues.add(f"{other}>{concept}")
                if place - earlier == 1:
                    cues.add(f"{other}>>{concept}")
        before += [(place, concept) for concept in concepts]
    # A headline opens with whom it is about. One that reaches a listed company late may be about another.
    if terms and not any(
        COMPANY in term.text for term in terms[: _reach("".join(term.text for term in terms[:NEAR]))]
    ):
        cues.add("company_late")
    if sum(term.text == COMPANY for term in terms) >= MANY_COMPANIES:
        cues.add("many_companies")
    if any((a.text, b.text) == (COMPANY, ":") for a, b in pairwise(terms[:NEAR])):
        cues.add("company_speaks")
    return cues


def _reach(text: str) -> int:
    return NEAR if text.isascii() else NEAR_CHARACTERS


def _sizes(terms: Sequence[Term], place: int) -> tuple[str, ...]:
    text, concepts = terms[place]
    if "percent" in concepts:
        return tuple(f"percent{step}" for step in PERCENTAGES if _value(text) >= step)
    if "hundred_million" in concepts and _value(terms[place - 1].text) >= LARGE_IN_HUNDRED_MILLIONS:
        return ("large",)
    return ("large",) if "billion" in concepts else ()


def _value(text: str) -> float:
    number = re.match(r"\d+(?:\.\d+)?", text.replace(",", ""))
    return float(number[0]) if number else 0.0
