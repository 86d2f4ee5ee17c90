"""64-bit keys, which stand for symbols and ids in arrays and in Redis."""

from xxhash import xxh3_64_intdigest


def key_of(name: str) -> int:
    """Stored profiles hold these, so the hash is part of the state format. Never negative."""
    return xxh3_64_intdigest(name.encode()) >> 1
