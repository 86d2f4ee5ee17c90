"""Partitioning. A user id hashes to one of a fixed number of shards, and a shard maps to a partition."""

from collections.abc import Container

from xxhash import xxh3_64_intdigest

SHARDS = 1024


def shard_of(key: bytes) -> int:
    """Redis is laid out by shard, so the hash is part of the state format."""
    return xxh3_64_intdigest(key) % SHARDS


def shards_in(partitions: Container[int], count: int) -> list[int]:
    """The shards on some of a topic's `count` partitions."""
    return [shard for shard in range(SHARDS) if shard % count in partitions]
