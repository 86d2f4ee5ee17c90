"""A digest of the linker's rules. They are code, which an upgrade changes under a stored model."""

from functools import cache
from pathlib import Path

import xxhash

_MODELS = Path(__file__).parents[2]
SOURCES = (
    *sorted((_MODELS / "news").rglob("*.py")),
    _MODELS / "events" / "symbols.py",
    _MODELS / "graph" / "topics.toml",
    _MODELS / "graph" / "companies.py",
)


@cache
def rules_digest() -> str:
    return xxhash.xxh3_64_hexdigest(b"".join(path.read_bytes() for path in SOURCES))
