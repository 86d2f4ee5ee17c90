"""What the characters around a Chinese name say of it."""

import re

from models.news.names import MAINLAND, Candidate, Name
from models.news.text import chinese as words
from models.news.text.lexicon import Lexicon, WordClass
from models.news.text.plain import HAN, has_han

REACH = 40  # Characters on each side that count as a name's surroundings.
DISTINCT = 4.0  # A name with this prior is not made by chance.

_OPENINGS = ("", "\n", "。", "】", ":", "|")
_MARK = re.compile(r"\*?ST ?$")
_TAKES_A_COMPANY = re.compile(f"{words.TAKE_A_COMPANY}$")
_SUFFIX = re.compile(words.LEGAL_SUFFIX)
# The first that matches counts.
_CUES = (
    (re.compile(f" ?{words.WHEN}{{0,4}}{words.COMPANY_AFFAIRS}"), 4.5),
    (re.compile(f":[^。]{{0,30}}?(?:公司|{words.COMPANY_AFFAIRS}|{words.OPERATIONS})"), 4.5),
    (re.compile(f"{words.WHEN}{{0,4}}{words.MOVES}"), 2.0),
    (re.compile(f"{words.WHEN}{{0,4}}{words.ACTIONS}|:"), 1.8),
    (re.compile(f"的?{words.TRADE_AFFAIRS}"), 0.5),
)
_IN_CLAUSE = "[^,。;:、\n]"
# What the subject of a sentence goes on to, some words later.
_PREDICATE = re.compile(
    f"{_IN_CLAUSE}{{0,10}}?(?:{words.COMPANY_AFFAIRS}|{words.OPERATIONS})"
    f"|[与和]{_IN_CLAUSE}{{2,10}}?{words.ACTIONS}"
)
_OF_MANY = re.compile(f"{_IN_CLAUSE}{{0,10}}?{words.COLLECTIVES}")
_INSTITUTION = re.compile(f"(?:(?![的在向对为等了是将已出席参加])[{HAN}]){{0,7}}?{words.INSTITUTIONS}")
_OTHER_THING = re.compile(words.OTHER_THINGS)
_LIST_OF_TRADES = re.compile(
    f"(?:[、和及与](?:(?![等的涨跌])[{HAN}0-9A-Z]){{2,7}}?){{0,6}}等?{words.TRADES}(?!股|龙头|巨头|领[军先])"
)
# As in 沪深300, but not a quantity, nor the 10 of a dividend such as 10派5元.
_INDEX_NUMBER = re.compile(r"[1-9]\d{0,2}0(?![\d.,%年月日个万亿元吨款派转送名家]|股(?!指))")
_QUOTED_AT = re.compile(r"报收?\d+(?:\.\d+)?[港美]?元")
_COMPANY_TAIL = re.compile(words.COMPANY_TAILS)
# A story's source, a broker's branch, the title of a work: what stands before the name, and what after it.
_ASIDES = (
    (("据", "来源:", "来自"), re.compile("[A-Za-z]{0,8}(?:的?(?:数据|统计|报道|监测)|[)\n]|$)")),
    (
        ("",),
        re.compile(f"[A-Za-z]{{0,8}}(?:数据显示|记者)|[{HAN}]{{0,3}}\\d+月\\d+日[电讯]|[电讯](?![{HAN}])"),
    ),
    (("。(", "。 ("), re.compile(r"\)\s{0,9}$")),
    (("",), re.compile(f"(?:(?![涨跌获遭被])[{HAN}]){{0,16}}营业部")),
    (("《",), re.compile("[^》]{0,8}》")),
)
# A headline that opens with a name of four characters, and a body in which that company announces.
FILING = re.compile(rf"([{HAN}]{{4}}):[^\n]{{0,300}}\n[^\n]{{0,30}}?\1[^,。]{{0,8}}(?:公告|表示)")
_FOREIGN = re.compile(r"美股|纳指|道指|纳斯达克|财季|盘[前后][涨跌]|报[\d.]+美元")
_PERSON = re.compile(r"(?:(?<!百)姓|·|名叫)$")
_BUSINESS = re.compile(words.BUSINESS)
_COMMERCE = re.compile(words.COMMERCE)


def weigh(candidate: Candidate, text: str, lexicon: Lexicon) -> None:
    """Add the context to the candidate's score, and take an ST mark or a legal suffix into its span."""
    name, start, end = candidate.name, candidate.start, candidate.end
    if mark := _MARK.search(text, max(start - 4, 0), start):
        if name.form == "short":  # Several companies may fit, so the best known leads by a little only.
            candidate.start = mark.start()
            candidate.score = 1.5 + 0.2 * name.prior - 2.0 * name.common
            return
        candidate.start = mark.start()
        candidate.score += 7.0
        return
    if text[start - 1 : start] == "*" and name.spelling.startswith(("ST", "*ST")):
        candidate.start -= 1
    if name.form == "listed" and (suffix := _SUFFIX.match(text, end)):
        candidate.end = suffix.end()
        # Many companies' legal names end in the same common words.
        ends_another = name.prior < 0 and has_han(text, max(start - 1, 0), start)
        candidate.score += -3.0 if ends_another else 3.0
        return
    if any(text.endswith(before, 0, start) and after.match(text, end) for before, after in _ASIDES):
        candidate.score -= 12.0
        return
    if _PERSON.search(text, max(start - 2, 0), start) and len(name.spelling) < 4:
        candidate.bearer = "person"
        candidate.score -= 3.0
    cue = cue_after(text, end)
    if (
        cue < 4
        and _INSTITUTION.match(text, end)
        and (name.prior < DISTINCT or name.spelling.startswith("中国"))
    ):
        candidate.score -= 6.0
    if name.prior >= DISTINCT and not name.common:
        candidate.score += cue - 8.0 * (cue < 4 and _starts_within_a_word(text, start, end, lexicon))
        return
    if (name.form == "short" or name.prior < 0) and _is_another_firm(candidate, text):
        candidate.bearer = "firm"
        candidate.score -= 7.0
    candidate.score += (
        cue + _from_the_left(candidate, text, lexicon) - 1.5 * broken_words(text, start, end, lexicon)
    )
    if cue < 4:
        candidate.score += _from_the_right(candidate, text, lexicon, cued=cue > 0)
    if cue == 0 and _leads_to_business(candidate, text, lexicon):
        candidate.score += 2.0
    if _BUSINESS.search(text, max(start - REACH, 0), end + REACH):
        candidate.score += 0.5
    elif _is_likelier_a_word(name) and not _COMMERCE.search(text, max(start - REACH, 0), end + REACH):
        candidate.score -= 2.0


def cue_after(text: str, end: int) -> float:
    """How much the words from `end` on are what is said of a company."""
    return next((gain for cue, gain in _CUES if cue.match(text, end)), 0.0)


def broken_words(text: str, start: int, end: int, lexicon: Lexicon) -> float:
    """Powers of ten by which the text reads better with a word across an edge of the span, as in 完美|的."""
    known = lexicon.frequencies
    crossings = (
        (edge - back, edge + on) for edge in (start, end) for back, on in ((1, 1), (2, 1), (1, 2), (2, 2))
    )
    if not any(text[left:right] in known for left, right in crossings if left >= 0 and right <= len(text)):
        return 0.0
    left, inside, right = text[max(start - 3, 0) : start], text[start:end], text[end : end + 3]
    # As a name the span is one word, and not a very rare one.
    apart = (
        lexicon.phrase_zipf(left) + max(lexicon.phrase_zipf(inside), 3.0) + lexicon.phrase_zipf(right) - 18
    )
    return max(lexicon.phrase_zipf(left + inside + right) - apart, 0.0)


def _starts_within_a_word(text: str, start: int, end: int, lexicon: Lexicon) -> bool:
    """Its first character ends a common word, and the rest is words too: 成立|新能源."""
    across = lexicon.zipf(text[start - 1 : start + 1]) if start else 0.0
    before = lexicon.zipf(text[max(start - 2, 0) : start]) if start > 1 else 0.0
    return across > max(before, 4.3) and lexicon.phrase_zipf(text[start + 1 : end]) > 1.0


def _is_another_firm(candidate: Candidate, text: str) -> bool:
    """It is half the name of the company that speaks, or of a foreign one, whose names are as short."""
    start, end = candidate.start, candidate.end
    if end <= 4 and end - start < 4 and candidate.name.form == "short" and FILING.match(text):
        return True
    mainland = candidate.entities[0].endswith(MAINLAND)
    return mainland and bool(_FOREIGN.search(text, max(start - REACH, 0), end + REACH))


def _leads_to_business(candidate: Candidate, text: str, lexicon: Lexicon) -> bool:
    """It opens a sentence on the affairs of one company, and not of a trade."""
    name, start, end = candidate.name, candidate.start, candidate.end
    if text[start - 1 : start] not in _OPENINGS:
        return False
    if name.common and len(name.spelling) > 3 and _starts_with_a_place(name, lexicon):
        return False  # A country's trade has sales and profits too, as in 中国汽车销量.
    return bool(_PREDICATE.match(text, end)) and not _OF_MANY.match(text, end)


def _is_likelier_a_word(name: Name) -> bool:
    return bool(name.common) and not name.famous


def _starts_with_a_place(name: Name, lexicon: Lexicon) -> bool:
    return lexicon.word_class(name.spelling[:2]) is WordClass.PLACE


def _from_the_left(candidate: Candidate, text: str, lexicon: Lexicon) -> float:
    start, short = candidate.start, candidate.name.form == "short"
    previous = text[start - 1 : start]
    if _TAKES_A_COMPANY.search(text, max(start - 4, 0), start):
        return 1.5
    if short and previous in _OPENINGS:  # Headlines lead with short forms.
        return 1.3
    if previous in words.DEGREES and candidate.name.common:  # Then it is an adjective or a verb.
        return -3.0
    if previous in words.LOCATIVES:
        return -1.2 if candidate.name.common else 0.0
    if not has_han(previous) or previous in words.JOINERS or text[start - 2 : start - 1].isdigit():
        return 0.3 if short else 0.7
    if short and lexicon.word_class(text[max(start - 2, 0) : start]) not in (WordClass.WORD, WordClass.NOUN):
        return -3.5  # After a place or a surname, it is the end of some other name.
    return -1.2 if short or candidate.name.common else 0.0  # It is modified.


def _from_the_right(candidate: Candidate, text: str, lexicon: Lexicon, *, cued: bool) -> float:
    name, end = candidate.name, candidate.end
    if name.form == "short" and _COMPANY_TAIL.match(text, end):
        return -8.0
    following = lexicon.word_at(text, end)
    if following in words.OTHER_SUFFIXES or _OTHER_THING.match(text, end):
        return -5.0
    suffixed = following in words.SHORT_FORM_SUFFIXES and not _QUOTED_AT.match(text, end)
    if name.form == "short" and (suffixed or _INDEX_NUMBER.match(text, end)):
        return -3.0
    if (name.form == "short" or name.common or name.prior < 0) and _LIST_OF_TRADES.match(text, end):
        return -3.0
    if cued or not has_han(following) or following[0] in words.PARTICLES:
        return 0.0
    word_class = lexicon.word_class(following) if len(following) > 1 else WordClass.UNKNOWN
    if name.form != "short":
        return -3.2 * name.common * (word_class in (WordClass.NOUN, WordClass.PROPER))  # It modifies a noun.
    if len(name.spelling) > 2 or lexicon.zipf(name.spelling) > 2.6:
        return 0.0 if word_class is WordClass.WORD else -0.7
    return -0.7 if word_class is WordClass.WORD else -3.5  # Two rare characters start many names.
