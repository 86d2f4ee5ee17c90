"""The named features of a story that training gives weights to."""

from itertools import pairwise

from models.events.types import Article
from models.news.headlines.terms import words_in
from models.news.importance.passages import Passages

LEAD_WORDS = 60
MOST_COUNTED = 4


def feature_names(
    article: Article, passages: Passages, cues: set[str], event: str, *, by_source: bool
) -> set[str]:
    """`cues` are those of the headline. The wire's `priority` is left out, since it is one of the labels."""
    words, lead, subjects = _words(passages.headline), _words(passages.lead)[:LEAD_WORDS], article.subjects
    shared = [
        *words,
        *map(" ".join, pairwise(words)),
        *(f"cue={cue}" for cue in cues),
        f"event={event}",
        f"subjects={min(len(subjects), MOST_COUNTED)}",
        f"tickers={min(len(article.tickers), MOST_COUNTED)}",
        f"utc_hour={article.published_at % 86400 // 3600:.0f}",
        f"log_body_length={(len(article.body) ** 2).bit_length()}",
    ]
    names = {*shared, *subjects[:MOST_COUNTED], *(f"lead={a} {b}" for a, b in pairwise(lead))}
    if by_source:
        source = f"source={article.source.casefold()}"
        names.add(source)
        names.update(map(f"{source}&".__add__, shared))
    return names


def _words(text: str) -> list[str]:
    return ["#" if word[0].isdigit() and word[-1].isdigit() else word for word in words_in(text)]
