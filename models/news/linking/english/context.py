"""What the words around an English name say of it.

There are two doubts. Is it a name at all, or an ordinary word? Capitals settle that in mid-sentence,
and elsewhere a verb that only an actor takes. Is it this company, or another bearer of the name?
That is the prior, which the affairs of a company overcome.
"""

import re
from typing import NamedTuple

from models.events.symbols import market_named
from models.news.names import Bearer, Candidate, Name
from models.news.text import english as words
from models.news.text.lexicon import ORDINARY, Lexicon, WordClass

REACH = 80  # Characters on each side that count as a name's surroundings.
MISSPELT = 8.0  # The cost of a spelling that the name never has.


class Cue(NamedTuple):
    pattern: re.Pattern[str]  # Of what follows the name, in lower case.
    gain: float
    lifts: float  # How much of the doubt that it is an ordinary word.


_ADVERB = r"(?: (?:just|also|now|still|today|on \w+day|\w+ly))?"
_WHOSE = rf"(?:'s?)?(?: {words.PERIODS}){{0,3}}"
# The first that matches counts.
_CUES = (
    Cue(re.compile(rf"{_WHOSE} {words.COMPANY_AFFAIRS}|{_ADVERB} {words.COMPANY_VERBS}"), 3.0, 3.5),
    Cue(re.compile(rf"{_WHOSE} {words.TRADE_AFFAIRS}|-(?:owned|backed|led)\b"), 1.2, 2.0),
    # An index moves by points, and a stock by per cent.
    Cue(re.compile(rf"{_ADVERB} {words.MOVES}(?: \w+){{0,2}} [\d,.]+[ -]?(?:points?|pts)\b"), -6.0, 0.0),
    Cue(re.compile(rf",?(?: {words.MOVES}(?: [a-z]+){{0,2}})? [+-]?[\d.]+ ?(?:%|percent|pct)"), 0.7, 3.5),
    Cue(re.compile(rf"{_ADVERB} {words.ACTIONS}"), 0.7, 3.5),
    Cue(re.compile(rf"{_ADVERB} {words.SPEECH}|'s?(?!\w)"), 0.0, 3.5),
    Cue(re.compile(rf" {words.MOVES}"), 0.0, 1.5),
    Cue(re.compile(""), 0.0, 0.0),
)
_SUFFIX = re.compile(words.LEGAL_SUFFIX)
_OTHER_THING = re.compile(rf" {words.OTHER_THINGS}")
_TOPIC = re.compile(rf" {words.TOPIC_NOUNS}")
# "X futures", "X 100", "X's world index": a benchmark that carries a company's name.
_BENCHMARK = re.compile(
    r"[ -](?:futures|composite|[1-5]0{1,3}\b(?![,.]?\d|%)|listed)"
    r"|(?:'s)?(?: (?!(?:in|to|on|and|as|the|from|is|\w+ed|\w+[^s]s) )[\w.'-]+){0,4}"
    r" (?:index|indexes|indices|gauge|pmi)\b"
)
_MARKET_TALK = re.compile(r"s&p|wall st|\b(?:stocks|points|futures|index|record (?:high|close)|\d\d,000)\b")
_STANDS_ALONE = re.compile(rf"[,.;:]|$| (?:{words.MOVES}|(?:is|was|has|and|of|to|in|on|at|for|as|hits?)\b)")
_PERSON = re.compile(r",? (?:who|jr|sr)\b|, \d\d,|.{0,30}?\b(?:he|she|his|her)\b")
_BUSINESS = re.compile(rf"\b{words.BUSINESS}")
_FIRM_WORDS = re.compile(rf"(?: {words.FIRM_WORDS})+|{words.LEGAL_SUFFIX}")
_GENERIC = words.DESCRIPTORS | {"financial"}
_OTHER_KIND = re.compile(" (?:Industries|Capital|Partners|Energy|Bank)")
_LOCATED = re.compile(
    r"\b(?:based|located|headquartered|born|lives?|(?:town|city|suburb|region)) (?:in|near|of) $"
)
# Things happen in places, and money is put in companies.
_WHERE = re.compile(r"\b(?!invested|interested|involved)[a-z]{3,}ed (?:in|near) $")
_ENDS_A_PHRASE = re.compile(r"[,.;:]|$| (?:after|as|on|for|over|amid|during)\b")
_STATE = re.compile(r", ((?:New |North |South )?[A-Z][a-z]+)\b")
_LONG_WORD = re.compile(r"[a-z]{4,}")
_EPITHET = re.compile(r" [Oo]f [A-Z][a-z]")
_STAKE = re.compile(r"(?:shares (?:of|in)|stakes? in|(?:ceo|chief|chairman) of|(?:target|rating) on) $")
_NEXT_WORD = re.compile(r" ([A-Z][a-z][\w']*)")
_SMALL_WORD = re.compile(r" (?!with\b|from\b|over\b|into\b|amid\b|than\b)[a-z]{4}")
_PIECES = re.compile(r"[A-Za-z0-9']+")


def weigh(candidate: Candidate, text: str, lexicon: Lexicon, known: str) -> None:
    """Add the context to the candidate's score, and take a legal suffix into its span.

    `known` has the company's names in the master, in lower case.
    """
    name, start, end = candidate.name, candidate.start, candidate.end
    written = text[start:end]
    if written != name.spelling:
        misspelling = _misspelling(written, name, text, lexicon)
        candidate.score -= misspelling
        if misspelling == MISSPELT:
            return
    if _names_another_firm(name, text, end, known):
        candidate.bearer = "firm"
        candidate.score -= 3.0
        return
    if suffix := _SUFFIX.match(text, end):
        candidate.end = suffix.end()
        candidate.score += 6.0 if name.form == "listed" else 2.0
        return
    before = text[max(start - REACH, 0) : start].rpartition("\n")[2]
    after = text[end : end + REACH].partition("\n")[0]
    line = f"{before}{written}{after}"
    prose = bool(_SMALL_WORD.search(line))  # Not Title Case or ALL CAPS.
    previous = before[:-1].rpartition(" ")[2] if before.endswith(" ") else ""
    doubt = 0.0 if _capitals_tell(written, name, previous, line, prose) else name.common
    left, right = before.lower(), after.lower()
    cue = next(cue for cue in _CUES if cue.pattern.match(right))
    gain = cue.gain - max(doubt - cue.lifts, 0)
    gain += _from_the_left(name, left, previous.lower(), right, unsure=doubt > 0)
    gain += _from_the_right(name, right) + _from_the_sentence(name, f"{left} {right}")
    if " " not in name.spelling or name.form == "short":
        if prose and name.prior < 3.0 and previous.istitle():
            candidate.bearer = _bearer_after(previous, written, text, lexicon)
        gain += _name_before(name, previous, prose, lexicon)
        gain += 0.0 if cue.lifts else _name_after(name, after, prose, lexicon)
    if _is_a_place(previous, left, after):
        candidate.bearer = "place"
        gain -= 5.0
    candidate.score += gain


def _names_another_firm(name: Name, text: str, end: int, known: str) -> bool:
    """It goes on otherwise than the master's name does: "Tencent Holdings" is not Tencent Music."""
    if not (tail := _FIRM_WORDS.match(text, end)):
        return False
    if name.form == "listed":  # A word that many firms are named after: "Reliance Industries".
        other_kind = _OTHER_KIND.match(tail[0]) and tail[0].split()[0].lower() not in known
        return bool(other_kind and name.common)
    rest = known.partition(f"{name.spelling.lower()} ")[2].split()[:1]
    described = rest and rest[0].strip(".,") not in _GENERIC and not _SUFFIX.match(f" {rest[0].title()}")
    return bool(described) and rest[0] not in tail[0].lower()


def _misspelling(written: str, name: Name, text: str, lexicon: Lexicon) -> float:
    """The cost of differing from the master in case or in spacing."""
    pieces, spelt = _PIECES.findall(written), _PIECES.findall(name.spelling)
    if len(pieces) > len(spelt) and " " in written and "&" not in written:
        split_into_words = all(len(piece) < 3 or lexicon.is_ordinary(piece.lower()) for piece in pieces)
        if split_into_words and not (pieces[0].isupper() and len(pieces[-1]) > 3):
            return MISSPELT
    if written.endswith("'s") and "'" not in name.spelling and lexicon.zipf(written[:-2].lower()) > 4.0:
        return MISSPELT
    if name.spelling.isupper() and len(name.spelling) < 5 and not written.isupper():
        return MISSPELT if written.islower() or lexicon.zipf(written.lower()) > 3.0 else 0.0
    if any(piece.islower() and piece not in spelt and piece not in words.PARTICLES for piece in pieces):
        if text[:400].islower():  # A writer who uses no capitals at all.
            return 1.5
        ordinary = name.common or len(pieces) != len(spelt) or lexicon.is_ordinary(written)
        return MISSPELT if ordinary or name.form == "short" or len(written) < 5 else 1.8
    return 0.0


def _capitals_tell(written: str, name: Name, previous: str, line: str, prose: bool) -> bool:
    if written.islower():
        return False
    if written.isupper():
        return name.spelling.isupper() and not line.isupper()
    if not prose:
        return not written.istitle() and " " not in written
    return " " in written or previous[-1:].isalnum() or previous.endswith(",")


def _from_the_left(name: Name, left: str, previous: str, right: str, *, unsure: bool) -> float:
    if previous in words.COMPANY_NOUNS or (previous in ("of", "in", "on") and _STAKE.search(left)):
        return 3.0
    if previous.rstrip(".") in words.PERSONAL_TITLES or left.endswith("$"):
        return -4.0
    if (
        previous in ("in", "near")
        and _WHERE.search(left)
        and _ENDS_A_PHRASE.match(right)
        and " " not in name.spelling
    ):
        return -4.0
    if previous in words.TAKE_A_COMPANY:
        return 1.5
    if previous == "the" and (_STANDS_ALONE.match(right) or _is_tiny(name)):
        return -3.2
    if unsure and previous in words.AUXILIARIES:  # A verb comes next, unless this opens a question.
        return -6.0 * (name.common > 2 and left.strip() != previous)
    if unsure and previous[-1:].isalnum() and previous not in words.INTRODUCERS:
        return -3.5 if name.common > 2 or previous in words.ARTICLES else 0.0  # The word is modified.
    return 0.0


def _from_the_right(name: Name, right: str) -> float:
    if _OTHER_THING.match(right) or _BENCHMARK.match(right):
        return -7.0
    if name.common and _TOPIC.match(right):
        return -2.5
    return -1.5 if name.form == "short" and _PERSON.match(right) else 0.0


def _from_the_sentence(name: Name, others: str) -> float:
    if _is_tiny(name) and (_MARKET_TALK.search(others) or any(map(market_named, _LONG_WORD.findall(others)))):
        return -3.0  # A report on the market calls its indices by their shortest names.
    return 0.8 if name.form != "ticker" and _BUSINESS.search(others) else 0.0


def _is_tiny(name: Name) -> bool:
    return len(name.spelling) <= 3 and name.spelling.isalpha() and name.spelling.istitle()


def _name_before(name: Name, previous: str, prose: bool, lexicon: Lexicon) -> float:
    """A capitalised neighbour makes it part of the name of a person, a place or another company."""
    word = previous.lower()
    if not (previous.isalpha() and previous.istitle()) or word in words.LEAD_INS:
        return 0.0
    if lexicon.word_class(word) in ORDINARY:
        return -3.0 if prose and (name.common or name.form == "short") else 0.0
    return -3.0 if name.prior < 3.0 else -1.0


def _bearer_after(previous: str, written: str, text: str, lexicon: Lexicon) -> Bearer | None:
    """Who is meant after a capitalised word: a title, a given name, or one that keeps coming with it."""
    word = previous.lower()
    if word.rstrip(".") in words.PERSONAL_TITLES:
        return "person"
    if not previous.isalpha() or word in words.LEAD_INS:
        return None
    if text.count(f"{previous} {written}", 0, 3000) > 2:
        return "firm"
    return None if lexicon.is_ordinary(word) else "person"


def _is_a_place(previous: str, left: str, after: str) -> bool:
    """As in "based in Hartford" and "of Brookfield, Wisconsin"."""
    if previous not in ("in", "near", "of", "from"):
        return False
    state = _STATE.match(after)
    return bool(_LOCATED.search(left) or (state and state[1].lower() in words.PLACES))


def _name_after(name: Name, after: str, prose: bool, lexicon: Lexicon) -> float:
    """A well-known name is followed by those of its products, so only a doubtful one loses by it."""
    if _EPITHET.match(after):
        return -4.5
    following = _NEXT_WORD.match(after)
    if not following or (word := following[1].lower()) in words.CALENDAR:
        return 0.0
    if _is_tiny(name) and prose:
        return -5.0
    doubtful = name.form == "short" or name.common > 2 or _is_tiny(name)
    return -3.0 if doubtful and (prose or lexicon.word_class(word) is WordClass.PROPER) else 0.0
