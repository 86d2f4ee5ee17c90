"""A story as plain text in one spelling, and the way back to the offsets of the original."""

import html
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

HAN = "\u3400-\u9fff"
MAX_CHARACTERS = 512 * 1024  # As long as a record can be.

has_han = re.compile(f"[{HAN}]").search

# Each branch stops at the next "<" or runs to the end, so broken markup costs linear time.
_MARKUP = re.compile(
    r"(?=[<&h\s\u00ad\u0300-\u036f\u200b-\u200f\u2060\ufeff])(?:"
    r"(?P<hidden><(?P<code>(?i:script|style))\b.*?(?:</(?P=code)\s*>|\Z)|<!--.*?(?:-->|\Z))"
    r"|</?(?P<tag>[a-zA-Z][a-zA-Z0-9]*+)(?:[\s/][^<>]*+)?>"
    r"|(?P<escape>&#?\w{1,10};)"
    r"|(?P<link>https?://[!#-;=?-~]+)"
    r"|(?P<space>\s{2,}|[^\S \n])"
    r"|[\u00ad\u0300-\u036f\u200b-\u200f\u2060\ufeff]+)",
    re.DOTALL,
)
_INLINE_TAGS = {"a", "abbr", "b", "em", "font", "i", "mark", "small", "span", "strong", "sub", "sup", "u"}
_WITHIN_WORD = re.compile(r"[A-Za-z0-9]{2}|[A-Za-z]&[A-Za-z]")


def splits_a_word(text: str, start: int, end: int) -> bool:
    return bool((start and _WITHIN_WORD.match(text, start - 1)) or _WITHIN_WORD.match(text, end - 1))


@dataclass(frozen=True, slots=True)
class PlainText:
    original: str  # title + "\n" + body
    text: str
    title_end: int  # In `text`.
    starts: Sequence[int]  # For each character of `text`, where it starts and ends in `original`.
    ends: Sequence[int]

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        return self.starts[start], self.ends[end - 1]


class Normaliser:
    """Drops markup, and folds full-width, accented, typographic and traditional characters."""

    def __init__(self, simplified: dict[int, str]) -> None:
        self._folds = _latin_folds() | simplified

    def fold(self, text: str) -> str:
        """Character for character, so offsets stay."""
        return text if text.isascii() and "`" not in text else text.translate(self._folds)

    def plain(self, title: str, body: str = "") -> PlainText:
        original = f"{title}\n{body}"[:MAX_CHARACTERS]
        if not _MARKUP.search(original):
            size = len(original)
            return PlainText(original, self.fold(original), len(title), range(size), range(1, size + 1))
        text, starts, ends = _without_markup(original)
        return PlainText(original, self.fold(text), bisect_left(starts, len(title)), starts, ends)


def _without_markup(original: str) -> tuple[str, list[int], list[int]]:
    pieces: list[str] = []
    starts: list[int] = []
    ends: list[int] = []

    def keep(start: int, end: int) -> None:
        if start < end:
            pieces.append(original[start:end])
            starts.extend(range(start, end))
            ends.extend(range(start + 1, end + 1))

    done = 0
    for markup in _MARKUP.finditer(original):
        keep(done, markup.start())
        done = markup.end()
        if shown := _shown(markup):
            pieces.append(shown)
            starts.extend([markup.start()] * len(shown))
            ends.extend([done] * len(shown))
    keep(done, len(original))
    return "".join(pieces), starts, ends


def _shown(markup: re.Match[str]) -> str:
    """What a reader sees in the place of some markup."""
    if markup["escape"]:
        return html.unescape(markup["escape"])
    if markup["space"]:
        return "\n" if "\n" in markup["space"] else " "
    if markup["tag"]:
        return "" if markup["tag"].lower() in _INLINE_TAGS else "\n"
    return "\n" if markup["hidden"] or markup["link"] else ""


def _latin_folds() -> dict[int, str]:
    folds = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
    for code in range(0xC0, 0x250):
        if (letter := unicodedata.normalize("NFD", chr(code))[0]).isascii():
            folds[code] = letter
    for plain, variants in {"'": "‘’ʼ`´", '"': "“”„「」", "-": "‐‑‒–—−", " ": "\u00a0\u3000"}.items():
        folds.update(dict.fromkeys(map(ord, variants), plain))
    return folds
