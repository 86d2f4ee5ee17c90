"""The tag set: O, and B and I for each kind of name."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import Final

import numpy as np

from models.arrays import Flags
from models.news.mention import Span
from models.news.tagger.examples import Example
from models.news.tagger.tokens import Tokens

KINDS: Final = ("company", "stock", "industry", "concept", "other")
OUTSIDE = 0  # Kind k begins with tag 2k + 1 and goes on with 2k + 2.
TAGS = 1 + 2 * len(KINDS)
COMPANY_TAGS = slice(1, 5)


def may_follow() -> Flags:
    """(from, to): an I comes only after the B or I of its own kind."""
    allowed = np.ones((TAGS, TAGS), np.bool_)
    for inside in range(2, TAGS, 2):
        allowed[:, inside] = False
        allowed[inside - 1 : inside + 1, inside] = True
    return allowed


def allowed_tags(example: Example, tokens: Tokens) -> Flags:
    """(tokens, tags): one tag for a labelled token, and several where the example is unsure."""
    allowed = np.zeros((len(tokens.starts), TAGS), np.bool_)
    allowed[:, OUTSIDE] = True
    for start, end in example.unsure:
        allowed[covered(tokens, start, end), COMPANY_TAGS] = True
    for start, end, kind in example.spans:
        name = allowed[covered(tokens, start, end)]
        begin = 2 * KINDS.index(kind) + 1
        name[:] = False
        name[:1, begin] = name[1:, begin + 1] = True
    return allowed


def covered(tokens: Tokens, start: int, end: int) -> slice:
    return slice(bisect_right(tokens.ends, start), bisect_left(tokens.starts, end))


def spans_of(tags: Sequence[int], tokens: Tokens, offset: int) -> Iterator[Span]:
    for first, tag in enumerate(tags):
        if tag % 2:
            last = first
            while last + 1 < len(tags) and tags[last + 1] == tag + 1:
                last += 1
            yield Span(offset + tokens.starts[first], offset + tokens.ends[last], KINDS[tag // 2])
