"""The text of a list that was saved in whatever encoding its author's machine favoured."""

import codecs
import re
from contextlib import suppress

import charset_normalizer

from models.errors import InputError

_HIGH_BYTES = re.compile(rb"[\x80-\xff]+")
_UNWESTERN = re.compile("[ƒ‚†‡ˆ‰‹›˜¤¦¨¬¯±µ¶¸¹¼¾]".encode("cp1252") + rb"|[\x81\x8d\x8f\x90\x9d]")
_SAMPLE_BYTES = 1 << 20
_CANDIDATES = ["big5", "gb18030", "cp932", "cp1251", "cp1252"]


def decode_text(data: bytes, configured: str | None) -> tuple[str, str]:
    """The text and its encoding. Unicode declares or proves itself, so the setting is for the rest."""
    marked = marked_encoding(data)
    if not marked:
        with suppress(UnicodeDecodeError):
            return data.decode(), "utf-8"
    encoding = marked or configured or _guess(data)
    try:
        return data.decode(encoding), encoding
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"line {line} is not {encoding} text; save the file as UTF-8, or set [master] encoding"
        ) from None


def marked_encoding(start: bytes) -> str | None:
    """The encoding that a file's first bytes declare, as Windows tools write them."""
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if start.startswith(codecs.BOM_UTF8):
        return "utf-8-sig"
    zeros = [byte == 0 for byte in start[:4]]
    if zeros == [False, True, False, True]:
        return "utf-16-le"
    return "utf-16-be" if zeros == [True, False, True, False] else None


def _guess(data: bytes) -> str:
    """Statistical detectors misread short lists, so the usual cases are told by their structure."""
    runs = _HIGH_BYTES.findall(data)
    high = b"".join(runs)
    if len(b" ".join(runs).decode(errors="ignore").replace(" ", "").encode()) > 0.9 * len(high):
        return "utf-8"  # With a damaged line, which the caller names.
    # Accents stand alone among ASCII letters. So may the first bytes of Big5, but those read as ¤, ¶ and ¼.
    if len(high) < 1.5 * len(runs) and not _UNWESTERN.search(high):
        return "cp1252"
    # Simplified Chinese keeps to the GB 2312 corner of GBK. Big5 and Shift JIS, read as GBK, do not.
    wide = re.sub(r"[\x00-\x7f]", "", data.decode("gb18030", errors="replace"))
    if len(wide.encode("gb2312", errors="ignore")) >= 0.9 * 2 * len(wide):
        return "gb18030"
    likely = charset_normalizer.from_bytes(data[:_SAMPLE_BYTES], cp_isolation=_CANDIDATES).best()
    hint = f' (it may be "{likely.encoding}")' if likely else ""
    raise InputError(f"its encoding is unclear; save it as UTF-8 text, or set [master] encoding{hint}")
