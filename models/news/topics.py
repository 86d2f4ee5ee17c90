"""Finds the topics of a story, such as the price of oil, in its headline and first lines."""

import re
from collections.abc import Sequence

from ahocorasick_rs import AhoCorasick, MatchKind

from models.graph.core import CoreGraph
from models.graph.topics import alternatives, default_topics
from models.news.text.plain import PlainText, has_han

LEAD_CHARACTERS = 300  # Of the body. A topic that comes later is background.
HEADLINE_CHARACTERS = 200  # A flash may have its whole text for a title.
# Saliences: the story is on the topic; the headline has it beside a company; only the body has it.
TOPIC_SUBJECT, BESIDE_COMPANY, IN_LEAD = 0.8, 0.35, 0.2

_MOVE = (
    r"(?:(?:jump|gain|climb|soar|rebound|retreat|crash|plummet|weaken|strengthen|steady|hit|extend|rocket"
    r"|skyrocket|recover|slump|sink|leap|tank|hold|near|touch|end|open|fall)(?:s|ed|ing)?"
    r"|(?:ris|surg|plung|tumbl|slid|spik|eas|edg|settl|declin|advanc|div|clos|collaps|par)(?:es?|ed|ing)"
    r"|(?:drop|slip|dip|top)(?:s|ped|ping)?|rall(?:y|ies|ied)|steadies|rose|fell|sank|slid|sell-?off|rout"
    r"|prices?|futures|up(?! with)|down|higher|lower|flat|mixed|above|below|at (?:a )?(?:record|\$?[0-9]+)"
    r"|(?:set|heads?|headed) for|(?:cuts?|raises?|hikes?|keeps?|leaves|lowers?|signals?) .{0,20}rates?)\b"
)
_MOVES_AFTER = re.compile(
    rf"(?:'s)? (?:(?:is|are|has|have|just|could|may|will|to) ){{0,2}}{_MOVE}"
    r"|[^,。;:]{0,4}?(?:[涨跌]|价格|期货|走[高低强弱]|[升贬]值|飙升|跳水|重挫|反弹|拉升|新[高低]|[高低]开|突破|熔断)"
)
# "Palm oil" and "bank stocks" are other things, so an everyday word has to start its phrase.
_STARTS_PHRASE = re.compile(
    r"(?:^|[:;,.!?|\]\n(-] ?|\b(?:as|on|after|while|and|but|with|amid|when|if|why|of|in|for|the|despite|says?"
    r"|sends?|sending|pushes|lifts?|drives?|us|u\.s\.|global|world|asian|european|china|chinese|spot) )$"
)
# The first character of a Chinese phrase may end another word, as in cash (现金) and palm oil (棕榈油).
_OTHER_WORDS = re.compile(r"[现资基奖租佣合]金|[豆榈菜用]油|[电空人]气|相关")
_OTHER_SENSE = re.compile(r"(?:palm|olive|cooking|vegetable|soybean|edible|fish|heating) $")


class TopicMatcher:
    def __init__(self, graph: CoreGraph) -> None:
        # Spelling to its topic, and whether it needs a price or a move beside it.
        meanings: dict[str, tuple[str, bool]] = {}
        for entity in graph.ids:
            if topic := default_topics().get(entity):
                meanings |= dict.fromkeys(alternatives(topic.words), (entity, True))
                meanings |= dict.fromkeys(alternatives(topic.phrases), (entity, False))
        own = (each for each in graph.ids if each.startswith("topic:") and each not in default_topics())
        meanings |= {entity.removeprefix("topic:").lower(): (entity, False) for entity in own}
        self._meanings = list(meanings.values())
        self._finder = AhoCorasick(list(meanings), MatchKind.LeftmostLongest)

    def saliences(self, plain: PlainText, companies: Sequence[tuple[int, int]]) -> dict[str, float]:
        """`companies` are the spans of the companies that the story names: Marathon Oil is not oil."""
        headline_end = min(plain.title_end, HEADLINE_CHARACTERS)
        text = plain.text[: headline_end + LEAD_CHARACTERS].lower()
        found: dict[str, float] = {}
        for pattern, start, end in self._finder.find_matches_as_indexes(text):
            topic, needs_move = self._meanings[pattern]
            if any(first < end and start < last for first, last in companies):
                continue
            if _is_meant(text, start, end, needs_move):
                follows_company = any(first < start for first, _ in companies)
                salience = (
                    IN_LEAD if start >= headline_end else BESIDE_COMPANY if follows_company else TOPIC_SUBJECT
                )
                found[topic] = max(salience, found.get(topic, 0.0))
        return found


def _is_meant(text: str, start: int, end: int, needs_move: bool) -> bool:
    if needs_move and not _MOVES_AFTER.match(text, end):
        return False
    before, follows_chinese = max(start - 12, 0), bool(start and has_han(text, start - 1, start))
    if has_han(text, start, end):
        is_somebodys = needs_move and text[end - 1] == "股"  # One company's or sector's shares on a market.
        return not (follows_chinese and (is_somebodys or _OTHER_WORDS.match(text, start - 1)))
    if not _is_whole_word(text, start, end) or _OTHER_SENSE.search(text, before, start):
        return False
    return not needs_move or follows_chinese or bool(_STARTS_PHRASE.search(text, before, start))


def _is_whole_word(text: str, start: int, end: int) -> bool:
    """Or its plural."""
    return not re.match("[a-z0-9]", text[start - 1 : start]) and not re.match(
        "(?!s\\b)[a-z]", text[end : end + 2]
    )
