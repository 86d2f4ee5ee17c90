"""The parts of a story that importance is judged by, with its companies' names masked."""

import re
from typing import NamedTuple

from models.news.headlines.labels import without_label
from models.news.headlines.terms import COMPANY, LONGEST_TEXT
from models.news.subjects.story import SENTENCE_END, StoryLayout

SHORTEST_LEAD = 40  # Characters. A sentence that ends sooner is a preamble.
# A name, its legal form, its ticker in brackets and a possessive are one mention.
_MENTION = re.compile(
    rf"{COMPANY}(?:,? (?:inc|co|corp|corporation|ltd|plc|group|holdings)\b\.?"
    r"| ?\([^()]{1,20}\)|'s?(?!\w))*",
    re.I,
)


class Passages(NamedTuple):
    headline: str
    lead: str  # The body's first sentence.


def passages_of(story: StoryLayout) -> Passages:
    """Masking keeps Target and Best Buy from reading as events."""
    lead = _masked(story, story.lead_start, story.lead_start + LONGEST_TEXT)
    end = SENTENCE_END.search(lead, SHORTEST_LEAD)
    return Passages(
        _masked(story, 0, min(story.headline_end, LONGEST_TEXT)), lead[: end.start()] if end else lead
    )


def _masked(story: StoryLayout, start: int, end: int) -> str:
    pieces = []
    for name in story.companies:
        if start <= name.start < end:
            pieces.append(story.text[start : name.start])
            start = name.end
    pieces.append(story.text[start:end])
    masked = COMPANY.join(piece.replace(COMPANY, " ") for piece in pieces)
    return without_label(_MENTION.sub(COMPANY, masked).strip())
