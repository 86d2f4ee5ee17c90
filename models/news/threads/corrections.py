"""Whether a corrected headline would have told its reader something else."""

from difflib import SequenceMatcher

from models.events.types import Article
from models.news.text.plain import Normaliser
from models.news.threads.claim import Claim
from models.news.threads.comparison import other_answers, other_figures, reverses, substitution

SAME_SPELLING = 0.8
FEWEST_KEPT = 0.5  # Of the shorter headline's words. With fewer, it has become another story.

_NORMALISER = Normaliser({})


def is_material_correction(old_title: str, new_title: str) -> bool:
    """True if a figure, an outcome or a name has changed.

    False for a typing mistake put right, a rewording, added detail or a later share price.
    """
    old, new = (Claim(Article("", 0.0, title), _NORMALISER) for title in (old_title, new_title))
    if old.title == new.title:
        return False
    if reverses(old, new) or other_answers(old, new) or other_figures(old, new):
        return True
    if substitution(old, new):
        before, after = (set(a.title.split()) - set(b.title.split()) for a, b in ((old, new), (new, old)))
        spelling = SequenceMatcher(None, " ".join(sorted(before)), " ".join(sorted(after))).ratio()
        return spelling < SAME_SPELLING or not new.title.isascii()
    return len(old.words & new.words) < FEWEST_KEPT * min(len(old.words), len(new.words))
