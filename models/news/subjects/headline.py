"""What a headline shows about the story as a whole."""

import re
from collections.abc import Sequence
from itertools import pairwise

from models.news.names import LIST_GAP, Candidate
from models.news.subjects.story import StoryLayout
from models.news.text import english
from models.news.text.plain import HAN

FEW = 4  # A headline is about each of so many companies, however it names them.
SURELY_TAGGED = 200  # Characters. The tagger always reads its first sentence, which has room for these.

_DIRECTION = rf"(?:{english.MOVES}|higher|lower|mixed|steady|flat)"
_COUNT = r"(?:\d\d?|two|three|four|five|six|seven|eight|nine|ten)"
_ROUNDUPS = english.any_of(rf"""
    {_COUNT}_(?:\S+_){{0,5}}(?:stocks|picks|plays|names|etfs|ways|tips)
    (?:these|best|top)_(?:\S+_){{0,3}}(?:stocks|picks) stocks_(?:to|in_focus|making|moving|that) how_to
    movers gainers losers round-?up wrap week_ahead highlights what_to_watch company_news and_(?:more|others)
    (?:stocks|futures|markets|wall_st(?:reet)?|s&p_500|dow|nasdaq)_(?:[a-z]+_)?{_DIRECTION}
""")
_ROUNDUP = re.compile(
    rf"\b{_ROUNDUPS}|[午早收]评|[开收]盘:|一览|要闻|盘点|汇总|[早晚]报|板块|概念|指数|[沪深板纳道恒]指|[港美]股|资金|等\d*[只家股]"
)
_SPEAKER = re.compile(rf"([{HAN}A-Z*-]{{2,10}}):")
_AUTHORITIES = (*"所会局部院委", "央行", "人民银行")
_FILES = re.compile("公告|互动平台")
_CAPITALISED = re.compile(r"\b[A-Z][\w&'-]{2,}")
_AS_A_COMPANY = re.compile(
    rf"(?: [A-Z][\w&'-]+){{0,3}}(?:{english.LEGAL_SUFFIX}| \((?:[A-Za-z]+: ?)?[A-Z]{{2,5}}\))"
)


def is_roundup(story: StoryLayout) -> bool:
    """It surveys a market, a sector or a list of picks."""
    return bool(_ROUNDUP.search(story.headline.lower()))


def is_crowded(story: StoryLayout, named: Sequence[Candidate]) -> bool:
    """It strings many names together, and is no sentence about them."""
    count = len({link.entities for link in named})
    if count <= FEW:
        return False
    symbols = sum(link.name.form in ("code", "ticker") for link in named)
    strung = sum(not story.text[a.end : b.start].strip() for a, b in pairwise(named))
    return 2 * max(symbols, strung) > count or is_roundup(story)


def list_sizes(text: str, links: Sequence[Candidate]) -> list[int]:
    """For each link, the number of names in the list that it is part of."""
    sizes: list[int] = []
    first = 0
    for number, link in enumerate(links, 1):
        gap = text[link.end : links[number].start].removeprefix(".") if number < len(links) else ""
        if gap != " " and not LIST_GAP.fullmatch(gap):
            sizes += [number - first] * (number - first)
            first = number
    return sizes


def announcer(story: StoryLayout) -> int:
    """The end of the name of the company whose filing this is, as in "X:… X公告", or else 0."""
    speaker = story.chinese and _SPEAKER.match(story.headline)
    if (
        not speaker
        or speaker[1].endswith(_AUTHORITIES)
        or not story.text.startswith(speaker[1], story.lead_start)
    ):
        return 0
    return speaker.end(1) if _FILES.search(story.text, story.lead_start, story.lead_start + 20) else 0


def names_an_unlisted_company(story: StoryLayout) -> bool:
    """One that the tagger found, or that the lead goes on to give a legal suffix or a symbol."""

    def unlinked(start: int, end: int) -> bool:
        return not any(link.start < end and start < link.end for link in story.companies)

    first_end = min(story.headline_end, SURELY_TAGGED)
    if any(s.kind == "company" and s.end <= first_end and unlinked(*s[:2]) for s in story.tagged):
        return True
    for word in _CAPITALISED.finditer(story.headline, 0, 200):
        start = story.text.find(name := word[0].removesuffix("'s"), story.lead_start, story.lead_end)
        named = start >= 0 and _AS_A_COMPANY.match(story.text, start + len(name))
        if named and unlinked(start, named.end()) and unlinked(*word.span()):
            return True
    return False
