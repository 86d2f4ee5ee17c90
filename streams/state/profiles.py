"""Profiles in Redis, and the record of each user's last published feed."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain, compress
from typing import Any, NamedTuple

from models.events.types import Activity
from models.users.profile import FACT_SIZE, fact_of, identity_of
from streams.runtime.shards import SHARDS, shard_of
from streams.state.checkpoints import Checkpoints, ShardRefused
from streams.state.connection import RedisConnection
from streams.state.layout import FEED, PROFILE, listed, sized, symbol_field, symbol_fields

SCAN_FIELDS = 1000


class Update(NamedTuple):
    seq: int  # Rises with every update.
    contested: bool  # Another worker published for one of the shards since this one last did.
    counted: int  # How many of the events were new.
    profiles: list[bytes]
    added: list[int]  # How many facts at the end of each profile are new.


class Rewrite(NamedTuple):
    user_id: str
    old: bytes
    new: bytes
    erased: bool = False


class ProfileStore:
    def __init__(self, connection: RedisConnection, checkpoints: Checkpoints) -> None:
        self._connection, self._checkpoints = connection, checkpoints
        self._writer = os.urandom(8)

    async def update(
        self, events: Mapping[str, Sequence[Activity]], role: str, ends: Mapping[int, int]
    ) -> Update:
        """Counts each user's new events, which are all that some partitions of a topic hold before `ends`.

        An update for `activity` is followed by feeds, so it also stamps the shards as this writer's.
        Raises ShardRefused, since after a repair the caller must work out again which events are new.
        """
        names = [user_id.encode() for user_id in events]
        payloads = [b"".join([_packed(event) for event in theirs]) for theirs in events.values()]
        # Just after a topic has grown, its records are not all on their shard's partition. With the first
        # shard of each partition in the same step, the loss of such a record shows too.
        items, order = _by_shard(names, payloads, ends)
        partitions = self._checkpoints.partitions[role]
        replies = await self._advance(role, items, ends, stamp=role == "activity")
        for number, end in ends.items():
            partitions[number].counted = end
        seqs, contested, counted, profiles, sizes = zip(*replies or [(0, 0, 0, [], [])], strict=True)
        added = [size // FACT_SIZE for size in _in_order(order, sizes)]
        return Update(max(seqs), any(contested), sum(counted), _in_order(order, profiles), added)

    async def checkpoint(self) -> None:
        """Brings the checkpoints of the shards that had no event up to what this worker has counted.

        Offsets are committed only after this, so a shard behind a committed offset has lost data.
        """
        for role in list(self._checkpoints.partitions):
            while True:
                await self._checkpoints.verified.wait()
                partitions = self._checkpoints.partitions[role]
                ends = {number: one.counted for number, one in enumerate(partitions) if one.counted}
                shards = [shard for shard in range(SHARDS) if shard % len(partitions) in ends]
                try:
                    await self._advance(role, dict.fromkeys(shards, ()), ends, stamp=False)
                except ShardRefused:
                    continue
                for number, end in ends.items():
                    if partitions[number].counted == end:
                        partitions[number].counted = 0
                break

    async def take_over(self, shards: Iterable[int]) -> None:
        """Stamps shards as this writer's, so that their last owner learns of it if it goes on publishing."""
        while True:
            await self._checkpoints.verified.wait()
            try:
                await self._advance("activity", dict.fromkeys(shards, ()), {}, stamp=True)
            except ShardRefused:
                continue
            return

    async def read(self, user_ids: Sequence[str], prefix: bytes = PROFILE) -> list[bytes]:
        """b"" for a user who has none. Waits for the end of any repair."""
        items, order = _by_shard([user_id.encode() for user_id in user_ids], [b""] * len(user_ids))
        while True:
            await self._checkpoints.verified.wait()
            try:
                return _in_order(order, await self._run("read", "activity", items, {}, prefix))
            except ShardRefused:
                continue

    async def rewrite(self, rewrites: Sequence[Rewrite], prefix: bytes = PROFILE) -> None:
        """What was appended since `old` was read is kept. A value that changed otherwise is left alone."""
        while rewrites:
            await self._checkpoints.verified.wait()
            user_ids = [one.user_id for one in rewrites]
            values = [
                sized(user_id.encode()) + sized(old) + sized(new) + bytes([erased])
                for user_id, old, new, erased in rewrites
            ]
            done = await self._connection.run_per_user(
                "rewrite", ["profile", "alerts"], user_ids, [prefix], values
            )
            if rewrites := list(compress(rewrites, [not one for one in done])):
                self._checkpoints.doubt()

    async def symbols(self, user_id: str, keys: Sequence[int]) -> dict[int, str]:
        """The names of symbols in a user's profile."""
        key, fields = self._connection.user_key("profile", user_id), list(map(symbol_field, keys))
        names = await self._connection.redis.hmget(key, fields) if keys else []
        return {key: name.decode() for key, name in zip(keys, names, strict=True) if name}

    async def record_published(self, names: Sequence[bytes], feeds: Sequence[bytes]) -> bool:
        """Records users' feeds, or deletes the record given b"".

        False if the feeds may be stale, because another worker or a repair wrote since this one's update.
        """
        items: dict[int, list[bytes]] = defaultdict(list)
        for name, feed in zip(names, feeds, strict=True):
            items[shard_of(name)].append(sized(FEED + name) + sized(feed))
        parts = {shard: listed(theirs) for shard, theirs in items.items()}
        return all(await self._connection.run_per_shard("record_published", parts, self._writer))

    async def scan(self, shards: Sequence[int], prefix: bytes = FEED) -> dict[bytes, bytes]:
        """One field of all the shards' users, by their ids."""
        cursors, found = dict.fromkeys([self._connection.shard_keys[shard] for shard in shards], 0), {}
        while cursors:
            commands = [
                ("HSCAN", *cursor, "MATCH", prefix + b"*", "COUNT", SCAN_FIELDS) for cursor in cursors.items()
            ]
            pages = dict(zip(cursors, await self._connection.execute(commands), strict=True))
            found.update(
                {field[1:]: value for _, fields in pages.values() for field, value in fields.items()}
            )
            cursors = {key: cursor for key, (cursor, _) in pages.items() if cursor}
        return found

    async def _advance(
        self, role: str, items: Mapping[int, Sequence[bytes]], ends: Mapping[int, int], *, stamp: bool
    ) -> list[Any]:
        connection, known = self._connection, self._checkpoints
        partitions, limits = (
            known.partitions[role],
            (connection.dedupe_seconds, connection.settings.dedupe_events),
        )
        replies = await self._run("update", role, items, ends, self._writer * stamp, known.seq, *limits)
        known.seq = max([known.seq, *(reply[0] for reply in replies)])
        for shard in items if ends else ():
            partition, end = partitions[shard % len(partitions)], ends.get(shard % len(partitions), 0)
            if end > partition.least[shard]:
                partition.least[shard] = end
        for number, end in ends.items():
            partitions[number].highest = max(partitions[number].highest, end)
        return replies

    async def _run(
        self,
        script: str,
        role: str,
        items: Mapping[int, Sequence[bytes]],
        ends: Mapping[int, int],
        *args: object,
    ) -> list[Any]:
        if not self._checkpoints.verified.is_set():
            raise ShardRefused
        replies = await self._connection.run_per_shard(
            script, self._checkpoints.pack(role, items, ends), *args
        )
        if None in replies:
            self._checkpoints.doubt()
            raise ShardRefused
        return replies


def _by_shard(
    names: Sequence[bytes], payloads: Sequence[bytes], also: Iterable[int] = ()
) -> tuple[dict[int, list[bytes]], list[int]]:
    """The items of each shard, and the row of each item in that order."""
    rows: dict[int, list[int]] = defaultdict(list, {shard: [] for shard in also if shard < SHARDS})
    for row, name in enumerate(names):
        rows[shard_of(name)].append(row)
    packed = [sized(name) + sized(payload) for name, payload in zip(names, payloads, strict=True)]
    items = {shard: [packed[row] for row in theirs] for shard, theirs in rows.items()}
    return items, list(chain.from_iterable(rows.values()))


def _in_order(order: Sequence[int], replies: Iterable[Sequence[Any]]) -> list[Any]:
    values: list[Any] = [None] * len(order)
    for row, value in zip(order, chain.from_iterable(replies), strict=True):
        values[row] = value
    return values


def _packed(event: Activity) -> bytes:
    return identity_of(event) + sized(fact_of(event)) + _packed_symbols(event.symbols)


@lru_cache(maxsize=16_384)
def _packed_symbols(symbols: tuple[str, ...]) -> bytes:
    return sized(b"".join([field + sized(name) for field, name in symbol_fields(symbols).items()]))
