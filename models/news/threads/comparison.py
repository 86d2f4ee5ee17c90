"""Whether a later story repeats an earlier one. When in doubt it does not: a swallowed alert costs more."""

from enum import Enum, auto

from models.news.headlines.terms import terms_of
from models.news.importance.builtin import assess
from models.news.importance.cues import cues_of
from models.news.importance.scale import IMPORTANT
from models.news.threads.claim import Claim, Figure

# Shares of the shorter headline's words that the longer one has.
CONTAINED = 0.8
CONTAINED_WITH_EVIDENCE = 0.5  # Where a figure, the body or the wire's own label agrees too.
SAME_LEAD = 0.7  # Dice coefficient.
OTHER_LEAD = 0.2  # Share of the shorter opening. Common words alone reach about this.
SHORTEST_LEAD = 20  # Fewer words than this may be the same by chance.

UNDOINGS = frozenset(("not", "deny", "reject", "fail", "lose", "halt", "resume", "cancel"))
# One story that has any of these and one that lacks it say opposite things.
OUTCOMES = UNDOINGS | {"delay", "talks", "preview"}
MOST_ADDED = 3  # Words, for a headline to be an earlier one turned around.
# A story that adds one of these reports something new. One that leaves it out is only shorter.
DEVELOPMENTS = frozenset(
    (
        *("approve", "pass", "win", "complete", "confirm", "raise", "cut", "warning", "expand"),
        *("acquire", "spinoff", "offering", "buyback", "dividend", "layoff", "upgrade", "downgrade"),
        *("bankrupt", "delist", "fraud", "accounting", "arrest", "probe", "fine", "ban", "lawsuit", "settle"),
        *("recall", "harm", "accident", "strike", "leave", "appoint", "ceo", "cfo", "chair", "beat", "miss"),
    )
)
# A company has one such event in a day, however differently two wires word it.
ONE_A_DAY = frozenset(("results", "guidance", "buyback"))


class Match(Enum):
    SAME = auto()
    REVERSAL = auto()  # Much the same words, and the opposite outcome.
    DIFFERENT = auto()  # Some fact rules out that they are one story.
    UNRELATED = auto()


def compare(earlier: Claim, later: Claim, subjects: int) -> Match:
    """Both are about the same `subjects` stocks, which may be none."""
    match = _compare_headlines(earlier, later, subjects)
    # With no company to tie them, a headline such as "Market update" may head any story.
    if match is Match.SAME and not subjects and not later.revised and _other_leads(earlier, later):
        return Match.UNRELATED
    return match


def _compare_headlines(earlier: Claim, later: Claim, subjects: int) -> Match:
    if earlier.title == later.title or _adds_detail(earlier, later):
        return Match.SAME
    shared, fewest = len(earlier.words & later.words), min(len(earlier.words), len(later.words))
    contained = shared / fewest if fewest else 0.0
    one_event = shared > 0 and _one_event(earlier, later, subjects)
    if contained < CONTAINED_WITH_EVIDENCE and not one_event:
        return Match.UNRELATED
    if reverses(earlier, later):
        return Match.REVERSAL
    if develops(earlier, later) or (other_figures(earlier, later) and not later.revised):
        return Match.DIFFERENT
    if not (one_event and later.event == "results") and _worded_apart(earlier, later):
        return Match.DIFFERENT
    # A few words are contained in many headlines, and without a subject nothing else ties two stories.
    most = max(len(earlier.words), len(later.words))
    if not subjects and shared < CONTAINED_WITH_EVIDENCE * most:
        return Match.UNRELATED
    if one_event or (contained >= CONTAINED and (shared > 1 or most <= 3)):
        return Match.SAME
    agrees = later.revised or (subjects and _same_figure(earlier, later)) or _same_lead(earlier, later)
    return Match.SAME if agrees else Match.UNRELATED


def undoes(earlier: Claim, later: Claim) -> bool:
    """Whether `later` says, in much the same words, that the event is off or went the other way."""
    shared, fewest = len(earlier.words & later.words), min(len(earlier.words), len(later.words))
    if (
        not shared
        or shared < CONTAINED_WITH_EVIDENCE * fewest
        or len(later.words - earlier.words) > MOST_ADDED
    ):
        return False
    if earlier.event == "move" or later.is_comment:
        return False
    if not UNDOINGS.isdisjoint(later.concepts - earlier.concepts):
        return True
    return earlier.event == later.event and _opposite_answers(earlier, later)


def _adds_detail(earlier: Claim, later: Claim) -> bool:
    """The wire's own update, which carries the headline on with words that are no news by themselves."""
    if not (later.revised and earlier.words and later.title.startswith(earlier.title)):
        return False
    added = later.title.removeprefix(earlier.title)
    cues = cues_of(terms_of(f"@ {added}"))
    return not added[0].isalnum() and UNDOINGS.isdisjoint(cues) and assess(cues, set()).importance < IMPORTANT


def _one_event(a: Claim, b: Claim, subjects: int) -> bool:
    if a.event != b.event or a.is_comment or b.is_comment:
        return False
    return subjects > 1 if a.event == "deal" else subjects > 0 and a.event in ONE_A_DAY


def reverses(earlier: Claim, later: Claim) -> bool:
    return not OUTCOMES.isdisjoint(earlier.concepts ^ later.concepts) or _opposite_answers(earlier, later)


def _opposite_answers(earlier: Claim, later: Claim) -> bool:
    return any(
        question in ("direction", "surprise")
        and answers.isdisjoint(later.answers.get((question, of), answers))
        for (question, of), answers in earlier.answers.items()
    )


def other_answers(earlier: Claim, later: Claim) -> bool:
    return any(
        answers.isdisjoint(later.answers.get(key, answers)) for key, answers in earlier.answers.items()
    )


def develops(earlier: Claim, later: Claim) -> bool:
    added = DEVELOPMENTS & (later.concepts - earlier.concepts)
    if earlier.event == later.event == "results":
        added -= {"beat", "miss"}  # One wire gives the figures, and the next compares them with estimates.
    graver = later.event != earlier.event and later.importance >= IMPORTANT > earlier.importance
    return bool(added) or graver or other_answers(earlier, later)


def other_figures(a: Claim, b: Claim) -> bool:
    """Each has a figure of one unit that the other lacks, even rounded."""
    return not _units_of_own(a.figures, b.figures).isdisjoint(_units_of_own(b.figures, a.figures))


def _units_of_own(ours: frozenset[Figure], theirs: frozenset[Figure]) -> set[str]:
    others = [figure.digits for figure in theirs - ours]
    return {
        unit
        for unit, digits in ours - theirs
        if not any(_rounds_to(digits, other) or _rounds_to(other, digits) for other in others)
    }


def _rounds_to(exact: str, rounded: str) -> bool:
    if exact.count(".") != 1 or len(rounded) < 2 or len(rounded) >= len(exact):
        return False
    return f"{float(exact):.{len(rounded.partition('.')[2])}f}" == rounded


def _same_figure(a: Claim, b: Claim) -> bool:
    """Unrelated stories share a year, or one digit."""
    one_kind = a.event == b.event != "other"
    return any(unit != "year" and (len(digits) > 1 or one_kind) for unit, digits in a.figures & b.figures)


def _worded_apart(earlier: Claim, later: Claim) -> bool:
    """Words that no list has may be all that tells two events apart, unless an exact amount ties them."""
    exact = any("." in digits and len(digits) > 3 for _, digits in earlier.figures & later.figures)
    tied = (exact or later.corrected) and earlier.event == later.event
    return (substitution(earlier, later) and not tied) or (_other_verb(earlier, later) and not later.revised)


def substitution(a: Claim, b: Claim) -> bool:
    """Whether the headlines are one template with something else in one place.

    That is how another drug, plant or person looks, and an opposite that no list has.
    """
    ours, theirs = a.words - b.words, b.words - a.words
    if not ours or not theirs:
        return False
    if [word for word in a.sequence if word not in ours] != [w for w in b.sequence if w not in theirs]:
        return False
    places = (
        {sum(word not in own for word in claim.sequence[: claim.sequence.index(each)]) for each in own}
        for claim, own in ((a, ours), (b, theirs))
    )
    return bool(set.intersection(*places))


def _other_verb(a: Claim, b: Claim) -> bool:
    """As in "Apple rethinks plan to build a plant", which contains every word of the plan."""
    return not (a.verbs <= b.words and b.verbs <= a.words)


def _other_leads(a: Claim, b: Claim) -> bool:
    return len(a.lead & b.lead) < OTHER_LEAD * min(len(a.lead), len(b.lead))


def _same_lead(a: Claim, b: Claim) -> bool:
    sizes = len(a.lead), len(b.lead)
    return min(sizes) >= SHORTEST_LEAD and 2 * len(a.lead & b.lead) >= SAME_LEAD * sum(sizes)
