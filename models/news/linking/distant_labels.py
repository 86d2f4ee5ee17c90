"""Distant labels: the links that the dictionary is sure of, as examples for the tagger."""

import re
from collections.abc import Iterator, Sequence

from models.news.linking.analysis import StoryAnalysis
from models.news.mention import Kind, Span
from models.news.names import RULED_OUT, SURE, Candidate
from models.news.tagger.examples import Example, in_sentences
from models.news.text import chinese, english
from models.news.text.plain import HAN

# The master lacks most companies. What looks like one must not be taught as ordinary text.
_LOOKS_LIKE_A_COMPANY = re.compile(
    rf"\b(?:[A-Z][\w&'-]{{0,20}} ){{0,3}}[A-Z][\w&'-]{{0,20}}"
    rf"(?:{english.LEGAL_SUFFIX}|(?= ?\((?:\$|NYSE|NASDAQ)))"
    rf"|\$[A-Za-z]{{1,6}}|[{HAN}]{{2,12}}{chinese.LEGAL_SUFFIX}|[{HAN}]{{2}}(?!公司|系){chinese.COMPANY_TAILS}"
)


def distant_examples(analyses: Sequence[StoryAnalysis], labelled: Sequence[Example]) -> list[Example]:
    """Each sentence once, leaving out those that people have labelled."""
    examples = {example.text: example for analysis in analyses for example in _examples(analysis)}
    for example in labelled:
        examples.pop(example.text, None)
    return list(examples.values())


def _examples(analysis: StoryAnalysis) -> Iterator[Example]:
    text = analysis.plain.text
    spans = [
        Span(link.start, link.end, _kind(link))
        for link in analysis.links
        if link.score >= SURE or not link.is_company
    ]
    doubts = [(c.start, c.end) for c in analysis.candidates if c.is_company and c.score > RULED_OUT]
    doubts += (match.span() for match in _LOOKS_LIKE_A_COMPANY.finditer(text))
    doubtful = {place for start, end in doubts for place in range(start, end)}
    # A trade in the name of an unknown company is no mention of the trade.
    spans = [span for span in spans if span.kind in ("company", "stock") or span.start not in doubtful]
    return in_sentences(text, spans, sorted(doubts))


def _kind(link: Candidate) -> Kind:
    if link.is_company:
        return "stock" if link.name.form in ("code", "ticker") else "company"
    return "industry" if link.entities[0].startswith("industry:") else "concept"
