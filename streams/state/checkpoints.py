"""What one worker knows that each shard must hold. Every read and write of a shard is checked against it."""

import asyncio
import struct
from collections.abc import Mapping, Sequence

from streams.runtime.shards import SHARDS
from streams.state.connection import StoredState

COUNTED_TOPICS = ("activity", "overflow")

_part = struct.Struct("<d8sddI").pack


class ShardRefused(Exception):
    """A shard is missing, paused for a repair, or not what the worker knew. Try again once it is verified."""


class PartitionCheckpoints:
    """For a partition of `activity` or `overflow`. A shard's is its own number, modulo their count."""

    def __init__(self, field: bytes) -> None:
        self.field = field
        self.least = [0.0] * SHARDS  # The highest that was seen in each shard.
        self.highest = 0.0  # Of those.
        self.counted = 0  # How far this worker has counted, if some shard's checkpoint is yet to follow.


class Checkpoints:
    def __init__(self) -> None:
        self.verified = asyncio.Event()  # Nothing is read or written while this is clear.
        self.doubted = asyncio.Event()  # Asks `StateGuard` to compare the shards with Kafka.
        self.epochs = [0.0] * SHARDS
        self.seq = 0
        self.state = StoredState()
        self.partitions: dict[str, list[PartitionCheckpoints]] = {}

    def doubt(self) -> None:
        self.verified.clear()
        self.doubted.set()

    def follow(self, fields: Mapping[str, Sequence[bytes]]) -> None:
        """Takes each topic's present partitions, and keeps what is known of those that it had."""
        known = {one.field: one for partitions in self.partitions.values() for one in partitions}
        self.partitions = {
            role: [known.get(one) or PartitionCheckpoints(one) for one in fields[role]] for role in fields
        }

    def pack(
        self, role: str, items: Mapping[int, Sequence[bytes]], ends: Mapping[int, int] | None = None
    ) -> dict[int, bytes]:
        """For the scripts: what each shard must hold, its new checkpoint and its users."""
        partitions, epochs, ends, parts = self.partitions[role], self.epochs, ends or {}, {}
        for shard, theirs in items.items():
            number = shard % len(partitions)
            known = partitions[number]
            head = _part(epochs[shard], known.field, known.least[shard], ends.get(number, 0), len(theirs))
            parts[shard] = head + b"".join(theirs)
        return parts
