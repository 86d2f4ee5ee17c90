"""A user's recent alerts, which the policy needs to avoid repeats, keep to the cap and recall a story."""

import struct
from collections.abc import Iterable
from datetime import date

import msgspec

from models.alerts.messages import Alert, RecallCause

HISTORY_SECONDS = 4 * 86400


class PastAlert(msgspec.Struct, gc=False, array_like=True):
    at: float
    article: int  # This and `thread` are keys.
    thread: int
    alert: Alert | None  # None for one that was carried over from state of format 1.
    subjects: tuple[str, ...] = ()  # The entities that the story was about.
    event: str = ""
    version: float = 0.0  # The story's `updated_at`.
    delivered: bool = False  # The brokers have confirmed it. Until then, it may be sent again.
    recalled: RecallCause | None = None

    @property
    def breaking(self) -> bool:
        return self.alert is not None and self.alert.level == "breaking"


_encoder, _decoder = msgspec.msgpack.Encoder(), msgspec.msgpack.Decoder(list[PastAlert])


def decode_history(stored: bytes, now: float) -> list[PastAlert]:
    """Oldest first, without those that have expired."""
    return [past for past in _decoder.decode(stored) if past.at > now - HISTORY_SECONDS] if stored else []


def encode_history(history: Iterable[PastAlert]) -> bytes:
    return _encoder.encode(list(history))


def history_from_format_1(stored: bytes) -> bytes:
    """That format has only the day, whose noon in UTC falls on the same date in nearly every market."""
    epoch = date(1970, 1, 1).toordinal()
    return encode_history(
        PastAlert(
            (int.from_bytes(day, "little") - epoch + 0.5) * 86400, article, thread, None, delivered=True
        )
        for thread, article, day, confirmed in struct.iter_unpack("<qq3s?", stored)
        if confirmed
    )
