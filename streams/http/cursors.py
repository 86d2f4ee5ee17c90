"""A place in a list as an opaque string. It holds the whole place, so any worker can continue from it."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from typing import TypeVar

import msgspec
from xxhash import xxh3_64_digest

from streams.http.errors import bad_parameter

Position = TypeVar("Position")

_FORMAT = 1  # It is part of the checksum, so a worker refuses a cursor that it would misread.
_CHECKSUM_SIZE = 8


def encode_cursor(position: object, scope: bytes) -> bytes:
    """`scope` names the list. It is not a signature: a cursor can only leave stories out."""
    packed = msgspec.msgpack.encode(position)
    return urlsafe_b64encode(xxh3_64_digest(scope + packed, _FORMAT) + packed).rstrip(b"=")


def decode_cursor(cursor: str, scope: bytes, kind: type[Position]) -> Position:
    try:
        raw = urlsafe_b64decode(cursor + "==")
        if xxh3_64_digest(scope + raw[_CHECKSUM_SIZE:], _FORMAT) == raw[:_CHECKSUM_SIZE]:
            return msgspec.msgpack.decode(raw[_CHECKSUM_SIZE:], type=kind)
    except (ValueError, msgspec.DecodeError):
        pass
    raise bad_parameter("cursor", "not the `next` of this list; only `limit` may change between pages")
