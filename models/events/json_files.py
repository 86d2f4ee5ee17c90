"""Records from a file of JSON: one to a line, or all in one array."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from models.errors import InputError
from models.events.json_text import parse_json
from models.events.records import MAX_RECORD_BYTES
from models.tables.reader import read_bytes
from models.tables.text import unicode_encoding

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")


def is_json(path: Path) -> bool:
    if path.suffix.lower() in JSON_SUFFIXES:
        return True
    with suppress(InputError):
        return _first_line(path).replace(b" ", b"").startswith((b"{", b"[{")) or _first_line(path) == b"["
    return False


def json_records(path: Path, *, repair: bool) -> Iterator[tuple[int, bytes]]:
    """Each record, with its line or its number in the array. `repair` is as for `parse_json`."""
    first = _first_line(path)
    if first.startswith(b"[") or (first.startswith(b"{") and not first.endswith(b"}")):
        with suppress(InputError, UnicodeError):  # Then it is lines after all, and each is judged by itself.
            data = read_bytes(path)
            document = parse_json(data.decode(unicode_encoding(data)).encode(), repair=repair)
            items = document if isinstance(document, list) else [document]
            return enumerate(map(msgspec.json.encode, items), start=1)
    return read_lines(path)


def _first_line(path: Path) -> bytes:
    return next(read_lines(path), (0, b""))[1]


def read_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """The number and UTF-8 bytes of each line that is not blank.

    A line past the size limit is cut just beyond it, so that the decoder still refuses it.
    """
    longest = MAX_RECORD_BYTES + 1
    try:
        # Bytes that are not UTF-8 pass through, to fail on their own line and no other.
        with path.open(errors="surrogateescape", encoding="utf-8") as lines:
            start = lines.buffer.peek(4)  # type: ignore[attr-defined]
            lines.reconfigure(encoding=unicode_encoding(start), errors="surrogateescape")
            for number, line in enumerate(iter(lambda: lines.readline(longest), ""), start=1):
                rest = line
                while len(rest) == longest and not rest.endswith("\n"):
                    rest = lines.readline(longest)
                record = line.strip("\ufeff\x1a \t\n") if rest is line else line
                if record:
                    yield number, record.encode(errors="surrogateescape")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{path}: the text is damaged; save it as UTF-8") from None
