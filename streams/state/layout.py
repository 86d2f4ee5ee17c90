"""The fields of a shard's hash, which holds all that is known of a 1,024th of the users.

Redis keeps or loses a key whole, so a shard's checkpoints say exactly which events its profiles hold.
"""

import struct
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from xxhash import xxh3_64_digest

from models.events.keys import key_of

# The first byte of each field. The user's id ends the first five.
PROFILE = b"p"
IDENTITIES = b"i"  # Of the user's recent events, in order of arrival. The last is kept for its time.
BUCKET = b"j"  # Then two bytes: a 1,024th of the identities, of a user who has BUCKETED among the others.
OLD_IDENTITIES = b"o"  # The identities of the events that were counted in format 1.
FEED = b"f"  # What was last published: a row of `PublishedFeeds`.
SYMBOL = b"s"  # Then a symbol's key. The value is its name.
CHECKPOINT = b"@"  # Then a hash of a topic's id and a partition. The shard has every event before the value.

BUCKETED = b"\xff" * 8
MIGRATED_FIELD = b"#migrated"  # From format 1, and not yet found to match the history.
HEADER_FIELD = b"#"
HEADER = struct.Struct("<dd8s")  # The epoch, which each repair raises; the last `seq`; the last writer.
OFFSET = struct.Struct("<d")
IDENTITY = np.dtype([("identity", "V8"), ("arrived", "<u4")])

_length = struct.Struct("<I").pack


def sized(value: bytes) -> bytes:
    """As the scripts unpack it, with `I4c0`."""
    return _length(len(value)) + value


def listed(items: Sequence[bytes]) -> bytes:
    return _length(len(items)) + b"".join(items)


def symbol_field(key: int) -> bytes:
    return SYMBOL + struct.pack("<q", key)


def symbol_fields(symbols: tuple[str, ...]) -> dict[bytes, bytes]:
    return {symbol_field(key_of(symbol)): symbol.encode() for symbol in symbols}


def checkpoint_field(topic_id: str, partition: int) -> bytes:
    return CHECKPOINT + xxh3_64_digest(f"{topic_id} {partition}".encode())[:7]


def flattened(fields: dict[bytes, bytes]) -> dict[bytes, bytes]:
    """A shard's fields, with each user's identities in one again. The next update moves them back."""
    flat = {field: value for field, value in fields.items() if field[:1] != BUCKET}
    buckets = defaultdict(list)
    for field in fields.keys() - flat.keys():
        buckets[IDENTITIES + field[3:]].append(fields[field])
    for field, theirs in buckets.items():
        rows = np.frombuffer(b"".join([*theirs, flat.get(field, b"")]), IDENTITY)
        rows = rows[rows["identity"] != np.void(BUCKETED)]
        flat[field] = rows[np.argsort(rows["arrived"], kind="stable")].tobytes()
    return flat


def last_arrival(identities: bytes) -> int:
    return int.from_bytes(identities[-4:], "little")


def recent_identities(identities: bytes, since: float, most: int) -> bytes:
    """With none left, a blank one keeps the time of the user's last event."""
    rows = np.frombuffer(identities, IDENTITY)
    rows = rows[np.argsort(rows["arrived"], kind="stable")][-most:]
    return rows[rows["arrived"] >= since].tobytes() or bytes(8) + rows.tobytes()[-4:]
