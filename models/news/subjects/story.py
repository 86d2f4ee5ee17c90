"""A linked story, divided into the headline, the lead and the rest."""

import re
from collections.abc import Sequence

from models.news.mention import Span
from models.news.names import Candidate
from models.news.text.plain import PlainText, has_han

LEAD = 350  # Characters of the body's own text. Chinese says as much in a third of them.

SENTENCE_END = re.compile(r"[。\n]|(?<=[a-z]{4})\. ")


class StoryLayout:
    def __init__(
        self, plain: PlainText, links: Sequence[Candidate], tagged: Sequence[Span], lead_start: int
    ) -> None:
        self.text = text = plain.text
        self.companies = [link for link in links if link.is_company]
        self.terms = [link for link in links if not link.is_company]
        self.tagged = tagged
        # A post or a flash has all its text in the title, and its first sentence serves as the headline.
        sentence_end = SENTENCE_END.search(text, 1, plain.title_end)
        self.headline_end = sentence_end.start() if sentence_end else plain.title_end
        self.headline = text[: self.headline_end]
        self.lead_start = sentence_end.end() if sentence_end else lead_start
        self.chinese = bool(has_han(text, 0, self.lead_start + 20))
        self.lead_end = self.lead_start + (LEAD // 3 if self.chinese else LEAD)
        self.body_length = max(len(text) - self.lead_start, 0)
