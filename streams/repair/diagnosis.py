"""Comparing the shards' checkpoints with what Kafka, and the worker's own memory, say that they must hold."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

import numpy as np

from models.arrays import Flags, Records
from streams.repair.topics import Partitions, checkpoint_fields
from streams.runtime.shards import SHARDS
from streams.state.checkpoints import Checkpoints
from streams.state.shards import ShardStore

_SHARDS = np.arange(SHARDS)


class Diagnosis(NamedTuple):
    """Each set of flags has shape (SHARDS,)."""

    partitions: Partitions
    headers: Records
    missing: Flags
    behind: Flags  # It lacks events that were counted.
    adrift: Flags  # Its checkpoints are not of the topics as they are, so those cannot bring it up to date.
    is_new: bool  # Nothing was ever counted, so a missing shard is no loss.

    @property
    def paused(self) -> bool:
        return bool(self.headers["paused"].any())

    @property
    def is_sound(self) -> bool:
        return not (self.paused or (self.missing | self.behind | self.adrift).any())

    @property
    def loss(self) -> str | None:
        """What was lost, for an operator."""
        if self.missing.any() and not self.is_new:
            return f"{self.missing.sum():,} of {SHARDS:,} shards are missing, as after a wipe or eviction"
        if self.behind.any():
            return (
                f"{self.behind.sum():,} of {SHARDS:,} shards lack events, "
                "as after a failover, a restart from an older snapshot or a gap in `activity`"
            )
        if self.adrift.any():
            return "it does not match `activity` or `overflow`, as after one of them was made again"
        return None


class Expectation:
    """A copy of what a worker knew before it asked Redis, since its writes go on meanwhile."""

    def __init__(self, known: Checkpoints) -> None:
        self.epochs = np.array(known.epochs)
        self.least = {}
        for role, partitions in known.partitions.items():
            count = len(partitions)
            self.least[role] = np.array([partitions[shard % count].least[shard] for shard in range(SHARDS)])

    def unmet_by(self, headers: Records) -> Flags:
        """A later repair may lower a checkpoint: it has read the topics as they then were."""
        lower = np.any([np.maximum(headers[role], 0) < least for role, least in self.least.items()], axis=0)
        unmet: Flags = (headers["epoch"] < self.epochs) | (lower & (headers["epoch"] == self.epochs))
        return unmet


async def diagnose(
    read_partitions: Callable[[], Awaitable[Partitions]], shards: ShardStore, known: Checkpoints
) -> Diagnosis:
    """Also tells `known` of the topics' present partitions."""
    partitions = await read_partitions()  # First: checkpoints are written before offsets are committed.
    known.follow(checkpoint_fields(partitions))
    expected = Expectation(known)
    headers = await shards.headers(checkpoint_fields(partitions))
    missing, behind, adrift = headers["epoch"] == 0, expected.unmet_by(headers), np.zeros(SHARDS, bool)
    for role, theirs in partitions.items():
        stored, due = headers[role], per_shard([max(one.committed, one.start) for one in theirs])
        # Once a topic has grown, a shard lacks the checkpoint of its new partition until that is written.
        # A partition's first shard never changes, so it always has its own.
        behind |= np.where(stored < 0, (len(theirs) > _SHARDS) & (due > 0), stored < due)
        adrift |= stored[0] < 0 and not missing[0]
    if ahead_of(partitions, headers).any():  # Or the topics have moved on since they were asked about.
        later = await read_partitions()
        adrift |= (
            ahead_of(later, headers) if checkpoint_fields(later) == checkpoint_fields(partitions) else False
        )
    counted = any(one.committed for theirs in partitions.values() for one in theirs) or expected.epochs.any()
    return Diagnosis(
        partitions, headers, missing, behind & ~missing, adrift, not (counted or headers["seq"].any())
    )


def ahead_of(partitions: Partitions, headers: Records) -> Flags:
    """Shards with a checkpoint past its partition's end: Kafka lost records, and reuses their offsets."""
    ahead = [headers[role] > per_shard([one.end for one in theirs]) for role, theirs in partitions.items()]
    return np.array(np.any(ahead, axis=0))


def per_shard(per_partition: list[int]) -> Records:
    return np.resize(per_partition, SHARDS)
