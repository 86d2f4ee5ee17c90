"""All that the linker made of one story."""

from collections.abc import Iterator
from typing import NamedTuple, cast

from models.events.types import News
from models.news.importance.passages import Passages, passages_of
from models.news.mention import Kind, Mention, Span, by_place
from models.news.names import RULED_OUT, Candidate
from models.news.subjects.story import StoryLayout
from models.news.text.plain import PlainText


class StoryAnalysis(NamedTuple):
    story: News
    plain: PlainText
    candidates: list[Candidate]
    links: list[Candidate]  # The candidates that were chosen.
    tagged: list[Span]
    lead_start: int  # Where the body's own text begins.

    def layout(self) -> StoryLayout:
        return StoryLayout(self.plain, self.links, self.tagged, self.lead_start)

    def credible_tickers(self) -> list[str]:
        """The provider's, but for those that it took from a name in its ordinary sense: "price target"."""
        if not self.story.tickers:
            return []
        mistaken = (c for c in self.candidates if c.name.form == "listed" and c.score < RULED_OUT)
        refuted = {stock for candidate in mistaken for stock in candidate.entities}
        refuted.difference_update(*(link.entities for link in self.links))
        return [symbol for symbol in self.story.tickers if f"stock:{symbol}" not in refuted]

    def passages(self) -> Passages:
        return passages_of(self.layout())

    def mentions(self, *, widen: bool) -> list[Mention]:
        """Each link, once for each of its entities, and what the tagger found besides, in order.

        With `widen`, a link takes the tagger's span where that is longer: 招商银行|北京分行.
        """
        mentions = []
        for start, end, kind, entity in sorted(self._found(widen), key=lambda found: found[0]):
            start, end = self.plain.original_span(start, end)
            mentions.append(Mention(start, end, self.plain.original[start:end], cast(Kind, kind), entity))
        return mentions

    def _found(self, widen: bool) -> Iterator[tuple[int, int, str, str | None]]:
        covering = by_place(span for span in self.tagged if span.kind != "other")
        # How many links each tagged span touches. A code that follows its name is linked with that name.
        touches = dict.fromkeys(covering.values(), 0)
        codes = {covering.get(c.end - 1) for c in self.candidates if c.name.form in ("code", "ticker")}
        shown = []
        for link in self.links:
            spans = {covering[place] for place in range(link.start, link.end) if place in covering}
            around = next((span for span in spans if span.kind == "company" and _within(link, span)), None)
            if link.is_company or not around:  # A trade in a company's name gives way to the name.
                shown.append((link, around))
                for span in spans:
                    touches[span] += 1
        for link, around in shown:
            start, end = around[:2] if widen and around and touches[around] == 1 else (link.start, link.end)
            yield from ((start, end, entity.partition(":")[0], entity) for entity in link.entities)
        yield from ((*span, None) for span, links in touches.items() if not links and span not in codes)


def _within(link: Candidate, span: Span) -> bool:
    return span.start <= link.start and link.end <= span.end and span[:2] != (link.start, link.end)
