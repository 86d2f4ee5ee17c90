"""How far to believe a provider's tickers."""

import re
from collections import Counter
from collections.abc import Iterable

from models.news.subjects import headline
from models.news.subjects.story import StoryLayout
from models.news.text import chinese, english

UNKNOWN_RECORD = 0.7  # That of a source that has not been seen.
PRIOR_TICKERS = 20  # So many of its own tickers count as much as that.
FEW = 3  # More tickers than this share the trust.
PASSING = 0.25  # The most that a ticker gets when the story is about something else.

_ON_A_COMPANY = re.compile(
    rf"\b(?:{english.COMPANY_AFFAIRS}|{english.COMPANY_VERBS}|(?:{'|'.join(sorted(english.COMPANY_NOUNS))})\b"
    rf"|announce[sd])|公司|{chinese.COMPANY_AFFAIRS}"
)


def source_records(tickers: Iterable[tuple[str, bool]]) -> dict[str, float]:
    """From the source of each ticker, and whether its story was about that stock."""
    counts: Counter[str] = Counter()
    borne_out: Counter[str] = Counter()
    for source, is_subject in tickers:
        counts[source] += 1
        borne_out[source] += is_subject
    return {
        source: round((borne_out[source] + PRIOR_TICKERS * UNKNOWN_RECORD) / (count + PRIOR_TICKERS), 2)
        for source, count in sorted(counts.items())
        if count >= PRIOR_TICKERS
    }


def trust(record: float, tickers: int) -> float:
    """The chance that a story is about one of its tickers, before reading it."""
    return record * min(1, FEW / tickers)


def unnamed_salience(story: StoryLayout, trusted: float, *, has_subject: bool) -> float:
    """Of a ticker that the text lacks. A body had room to name the company, so it must speak of one."""
    opening = story.text[: story.lead_end].lower()
    elsewhere = has_subject or headline.is_roundup(story)
    if elsewhere or (story.body_length and not _ON_A_COMPANY.search(opening)):
        return PASSING * min(1, trusted / UNKNOWN_RECORD)
    # The headline's company may be a subsidiary or a stranger, and only a good source means the first.
    return trusted**2 if headline.names_an_unlisted_company(story) else trusted
