"""Sentences for the tagger to learn from, and the file in which people label them."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from models.errors import InputError
from models.events.json_files import read_lines
from models.news.mention import Kind, Span, SpanKind
from models.news.text.plain import Normaliser

# A line or a Chinese sentence, cut at a space where it is too long to be read in one go.
SENTENCE = re.compile(r"[^\n。]{1,300}(?:。|(?=\s)|$)|[^\n。]{1,300}")

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("company", "corporate", "entity", "org", "公司"), "company"),
    **dict.fromkeys(("stock", "ticker", "股票"), "stock"),
    **dict.fromkeys(("industry", "sector", "行业"), "industry"),
    **dict.fromkeys(("concept", "theme", "概念"), "concept"),
}


class Example(msgspec.Struct, frozen=True, array_like=True):
    text: str
    spans: list[Span]  # In order, without overlaps.
    unsure: list[tuple[int, int]] = []  # Stretches on which the tagger is neither right nor wrong.

    @property
    def names_a_company(self) -> bool:
        return any(span.kind in ("company", "stock") for span in self.spans)


class _Row(msgspec.Struct):
    title: str
    gold_spans: list[tuple[int, int, str]]
    body: str | None = None


def in_sentences(text: str, spans: Sequence[Span], unsure: Sequence[tuple[int, int]]) -> Iterator[Example]:
    """Both lists are in order. A span that a cut goes through is lost."""
    for sentence in SENTENCE.finditer(text):
        start, end = sentence.span()
        within = spans[bisect_left(spans, (start,)) : bisect_left(spans, (end,))]
        doubts = unsure[bisect_left(unsure, (start,)) : bisect_left(unsure, (end,))]
        if not sentence[0].isspace():
            shifted = [Span(a - start, b - start, kind) for a, b, kind in within if b <= end]
            yield Example(sentence[0], shifted, [(a - start, b - start) for a, b in doubts])


def read_labelled(path: Path, normaliser: Normaliser) -> list[Example]:
    """JSON lines of title, body and `gold_spans`: [start, end, label] into title + "\\n" + body."""
    examples: list[Example] = []
    for number, line in read_lines(path):
        try:
            row = msgspec.json.decode(line, type=_Row)
        except (msgspec.MsgspecError, UnicodeDecodeError) as error:
            raise InputError(f"{path}, line {number}: {error}") from None
        plain = normaliser.plain(row.title, row.body or "")
        spans: list[Span] = []
        for start, end, label in sorted(row.gold_spans, key=lambda span: (span[0], -span[1])):
            if not 0 <= start < end <= len(plain.original):
                raise InputError(f"{path}, line {number}: the span [{start}, {end}] is not within the text")
            start, end = bisect_left(plain.starts, start), bisect_left(plain.starts, end)
            if start < end and (not spans or spans[-1].end <= start):  # Of nested labels, the outer counts.
                spans.append(Span(start, end, _kind(normaliser.fold(label))))
        examples += in_sentences(plain.text, spans, [])
    if examples and all(span.kind == "other" for example in examples for span in example.spans):
        raise InputError(f"{path}: no span is labelled company, stock, industry or concept")
    return examples


def _kind(label: str) -> SpanKind:
    return _KINDS.get(label.strip(" .").lower()) or "other"
