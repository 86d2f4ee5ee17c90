"""What is not a story's own text: datelines, credits, notices, links and a publisher's suffix."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

import xxhash

from models.news.text.plain import HAN, PlainText

FEWEST_DAYS = 5  # A line that opens stories on so many days is a template. Updates repeat for a day or two.
LEADING_LINES = 3  # Later lines hardly affect what a story is about, so only these are learned.

_NAME = r"[A-Z][\w.'-]*+(?: [A-Z][\w.'-]*+){0,3}"
# How a sentence starts when it is about the page and not about the news.
_OPENERS = "|".join(
    (
        r"(?:Additional r|R)eporting by|(?:Writing|Written|Editing|Edited|Compiled|Translated) by",
        r"(?:Photo(?:graph)?|Image|Picture|Graphic|Illustration)s?(?: by| courtesy|(?: credit| source)?:)",
        rf"(?:-- ?)?With assistance from|To contact |(?:Write to|Email|Contact) {_NAME} at ",
        rf"B[Yy] {_NAME}(?:(?:,| and) {_NAME}){{0,3}}(?=\n|$)",
        r"(?:Copyright|COPYRIGHT) (?=©|\([Cc]\)|\d{4})|©|\([Cc]\) ?\d{4}",
        rf"Share (?:this|on|to|via)\b|(?:Follow|Like|Find) (?:us|me|him|her|{_NAME}) on ",
        r"(?:Sign up|Subscribe) (?:for|to|here|now|on)\b|Click here|Download (?:our|the) |Listen on ",
        r"(?i:read (?:more|next|also)|also read|see also|related(?: \w+)?|don't miss|disclosures?|source):",
        r"This (?:article|story|post) (?:was )?(?:originally|first) ",
        r"(?:责任编辑|责编|编辑|作者|(?:文章|图片)?来源|免责声明|版权声明|相关阅读):|分享[到至]|版权所有",
    )
)
_NOTICE = re.compile(
    rf"(?:\( ?(?:{_OPENERS})[^()\n]{{0,300}}"
    rf"|[\n.。!|] ?(?:{_OPENERS})[^\n。]{{0,300}}?(?=(?<=[a-z]{{4}})[.!?] |[\n。]|$))"
)
_DATELINE = re.compile(
    r"\s?(?:(?:(?:[A-Z]{3}|[A-Z][a-z]+\.? \d)[^\n()]{0,60}?)?"
    r"(?:\([A-Z][\w ]{1,25}\)|/PRNewswire[\w-]*/) ?-{1,2} ?"
    r"|[A-Z]{3}[A-Z. ]{0,20}(?:, [A-Z][\w. ]{1,15}){0,3} -{1,2} "
    rf"|(?:【[^】]{{1,80}}】)?[{HAN}]{{2,8}}(?:\d+月\d+日)?[电讯][, (])"
)
_SUFFIX = re.compile(r" [-|] ((?:(?! [-|] ).){2,60})$")
_LINE = re.compile(r"[^\n]{20,}")
_PUBLISHER_NOISE = re.compile(r"^(?:the |www\.)|\.(?:com|net|org|co\.uk|cn)$|\W")


def boilerplate(plain: PlainText, source: str, templates: Collection[int]) -> list[tuple[int, int]]:
    """Its stretches, in order of start. `templates` has the digests of lines that keep recurring."""
    text, title_end = plain.text, plain.title_end
    spans = []
    if source and (suffix := _SUFFIX.search(text, 0, title_end)) and _key(suffix[1]) == _key(source):
        spans.append(suffix.span())
    if title_end + 1 < len(text):
        spans += (notice.span() for notice in _NOTICE.finditer(text, title_end))
        if templates:
            spans += (span for digest, span in _leading_lines(plain) if digest in templates)
        spans.sort()
        if dateline := _DATELINE.match(text, lead_start(plain, spans)):
            spans.append(dateline.span())
    return sorted(spans)


def lead_start(plain: PlainText, spans: Iterable[tuple[int, int]]) -> int:
    """Where the body's own text begins, given its boilerplate."""
    place = plain.title_end + 1
    for start, end in spans:
        if start <= place + 1 and end >= place:
            place = end + (plain.text[end : end + 1] in ("\n", ".", "。", ")"))
    return place


def learn_templates(stories: Iterable[tuple[float, PlainText]]) -> list[int]:
    """The digests of lines that open stories day after day, from when each was published and its text."""
    days = defaultdict(set)
    for published_at, plain in stories:
        for digest, _ in _leading_lines(plain):
            days[digest].add((published_at // 86400, plain.text[: plain.title_end]))
    return sorted(
        digest
        for digest, uses in days.items()
        if min(len(set(column)) for column in zip(*uses, strict=True)) >= FEWEST_DAYS
    )


def _leading_lines(plain: PlainText) -> Iterator[tuple[int, tuple[int, int]]]:
    for _, line in zip(range(LEADING_LINES), _LINE.finditer(plain.text, plain.title_end), strict=False):
        yield xxhash.xxh3_64_intdigest(line[0].encode(errors="replace")), line.span()


def _key(publisher: str) -> str:
    return _PUBLISHER_NOISE.sub("", publisher.strip().lower())
