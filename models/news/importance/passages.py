"""The parts of a story that importance is judged by, with its companies' names masked."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from models.news.headlines.labels import without_dateline, without_label
from models.news.headlines.terms import COMPANY, LONGEST_TEXT

_SENTENCE_END = re.compile(r"[。\n]|(?<=[a-z]{4})\. ")
_SHORTEST_LEAD = 40  # Characters. What ends sooner is a byline or a preamble.
# A name, its legal form, its ticker in brackets and a possessive are one mention.
_MENTION = re.compile(
    rf"{COMPANY}(?:,? (?:inc|co|corp|corporation|ltd|plc|group|holdings)\b\.?"
    r"| ?\([^()]{1,20}\)|'s?(?!\w))*",
    re.I,
)


class Passages(NamedTuple):
    headline: str
    lead: str  # The body's first sentence.


def passages_of(text: str, title_end: int, companies: Iterable[tuple[int, int]]) -> Passages:
    """`text` is the plain title and body, and `companies` the spans of their names in it, in order.

    Masking keeps Target and Best Buy from reading as events, and training from learning names.
    """
    spans = [span for span in companies if span[0] < title_end + LONGEST_TEXT]
    headline = without_label(_masked(text, 0, min(title_end, LONGEST_TEXT), spans))
    body = without_dateline(_masked(text, title_end, title_end + LONGEST_TEXT, spans).strip())
    end = _SENTENCE_END.search(body, _SHORTEST_LEAD)
    return Passages(headline, body[: end.start()] if end else body)


def _masked(text: str, start: int, end: int, spans: list[tuple[int, int]]) -> str:
    pieces = []
    for first, last in spans:
        if start <= first < end:
            pieces.append(text[start:first])
            start = last
    pieces.append(text[start:end])
    return _MENTION.sub(COMPANY, COMPANY.join(piece.replace(COMPANY, " ") for piece in pieces))
