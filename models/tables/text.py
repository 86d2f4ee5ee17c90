"""The text of a file that may have been saved in a Windows code page."""

import json

from chardetng_py import detect

from models.errors import InputError

_ADVICE = "save the file as UTF-8, or set [master] encoding"
_SAMPLE_BYTES = 1 << 20
_ENOUGH_ACCENTS = 30  # With fewer, no detector can tell Western European text from Czech or Polish.


def unicode_encoding(start: bytes) -> str:
    """UTF-8, unless a file's first bytes show UTF-16 or UTF-32."""
    return json.detect_encoding(start)


def decode_text(data: bytes, configured: str | None) -> tuple[str, str]:
    """The text and its encoding. Unicode declares or proves itself, so the setting is for the rest."""
    encoding = unicode_encoding(data)
    if encoding == "utf-8" and not _is_utf_8(data):
        encoding = configured or _detected(data[:_SAMPLE_BYTES])
    try:
        return data.decode(encoding), encoding
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not {encoding} text; {_ADVICE}") from None


def _is_utf_8(data: bytes) -> bool:
    """Also if a few bytes are damaged, so that their line is named and the rest is not garbled."""
    valid, in_ascii = len(data.decode(errors="ignore").encode()), len(data.decode("ascii", errors="ignore"))
    return valid - in_ascii >= 0.9 * (len(data) - in_ascii)


def _detected(data: bytes) -> str:
    """Only GBK and Windows-1252 are taken on the detector's word."""
    likely: str = detect(data)
    if likely == "gb18030":
        return likely
    if likely == "windows-1252":
        doubtful = sum(map(str.__ne__, data.decode("cp1252", "replace"), data.decode("cp1250", "replace")))
        if not 0 < doubtful < _ENOUGH_ACCENTS:
            return "cp1252"
    likely = likely.replace("EUC-KR", "cp949")  # As Windows extends it.
    raise InputError(f'its encoding is unclear; {_ADVICE} (it may be "{likely}")')
