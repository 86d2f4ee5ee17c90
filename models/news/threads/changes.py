"""What a second headline tells someone who has read the first."""

from difflib import SequenceMatcher
from functools import lru_cache

from models.events.types import Article
from models.news.text.plain import Normaliser
from models.news.threads.claim import Claim
from models.news.threads.comparison import (
    MOST_ADDED,
    Match,
    compare,
    develops,
    other_answers,
    other_figures,
    reverses,
    substitution,
)

SAME_SPELLING = 0.8
FEWEST_KEPT = 0.5  # Of a headline's words. With fewer, it has become another story.

_NORMALISER = Normaliser({})


def is_material_correction(old_title: str, new_title: str) -> bool:
    """True if a figure, an outcome or a name has changed.

    False for a typing mistake put right, a rewording, added detail or a later share price.
    """
    old, new = _claim(old_title), _claim(new_title)
    if old.title == new.title:
        return False
    if reverses(old, new) or other_answers(old, new) or other_figures(old, new):
        return True
    if substitution(old, new):
        before, after = (set(a.title.split()) - set(b.title.split()) for a, b in ((old, new), (new, old)))
        spelling = SequenceMatcher(None, " ".join(sorted(before)), " ".join(sorted(after))).ratio()
        return spelling < SAME_SPELLING or not new.title.isascii()
    return len(old.words & new.words) < FEWEST_KEPT * min(len(old.words), len(new.words))


# These are asked once for each holder of a stock, with the same headlines.
@lru_cache(maxsize=1024)
def is_reversal(old_title: str, new_title: str) -> bool:
    """True if they are nearly the same words, and say opposite things."""
    old, new = _claim(old_title), _claim(new_title)
    return bool(old.words & new.words) and len(old.words ^ new.words) <= MOST_ADDED and reverses(old, new)


@lru_cache(maxsize=1024)
def is_development(old_title: str, new_title: str) -> bool:
    """True if some fact in the new one shows that it is no rewrite of the old."""
    old, new = _claim(old_title), _claim(new_title)
    if reverses(old, new) or develops(old, new):
        return True
    alike = len(old.words & new.words) >= FEWEST_KEPT * max(len(old.words), len(new.words))
    return alike and compare(old, new, subjects=1) is Match.DIFFERENT


@lru_cache(maxsize=1024)
def is_warning(title: str) -> bool:
    return not _claim(title).concepts.isdisjoint(("cut", "warning", "cancel", "halt"))


@lru_cache(maxsize=1024)
def is_reaction(title: str) -> bool:
    """True if it leads with what the price did."""
    return not _claim(title).concepts.isdisjoint(("rise", "fall"))


def _claim(title: str) -> Claim:
    return Claim(Article("", 0.0, title), _NORMALISER)
