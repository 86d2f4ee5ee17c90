"""Profiles in Redis, and the record of each user's last published feed."""

import struct
import uuid
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from models.events.keys import key_of
from models.events.types import Activity
from models.users.controls import Controls
from models.users.profile import FACT_SIZE, compact, fact_of, forget, identity_of, needs_compacting
from streams.runtime.shards import shard_of
from streams.state.connection import FORMAT, RedisConnection

_count = struct.Struct("<I").pack
_symbol = struct.Struct("<qH").pack


class Update(NamedTuple):
    seq: int  # Rises with every update.
    contested: bool  # Another worker wrote to one of the partitions since this one last did.
    profiles: list[bytes]
    added: list[int]  # How many facts at the end of each profile are new.


class Rewrite(NamedTuple):
    user_id: str
    old: bytes
    new: bytes
    erased_at: float | None


class ProfileStore:
    def __init__(self, connection: RedisConnection) -> None:
        self._connection = connection
        self._writer = uuid.uuid4().hex
        self._update, self._rewrite, self._record_published = map(
            connection.script, ("update", "rewrite", "record_published")
        )

    async def update(
        self, events: Mapping[str, Sequence[Activity]], partitions: Iterable[int] = ()
    ) -> Update:
        """Counts each user's new events, and stamps the partitions as this writer's, in one atomic step."""
        users, symbols = [], set[str]()
        for user_id, theirs in events.items():
            name = user_id.encode()
            users += [_count(len(name)), name, _count(len(theirs))]
            for event in theirs:
                users += [identity_of(event), _count(len(facts := fact_of(event))), facts]
                symbols.update(event.symbols)
        names = [_symbol(key_of(symbol), len(symbol.encode())) + symbol.encode() for symbol in symbols]
        connection = self._connection
        head = (
            connection.prefix,
            FORMAT,
            self._writer,
            connection.profile_seconds,
            connection.dedupe_seconds,
        )
        reply = await self._update(
            args=(*head, FACT_SIZE, b"".join(users), b"".join(names), *_stamps(partitions))
        )
        if reply is None:  # The state is of another format, and this raises the error that says so.
            await connection.state()
        seq, contested, profiles, added = reply
        return Update(seq, bool(contested), profiles, added)

    async def read(self, user_ids: Sequence[str]) -> list[bytes]:
        keys = [self._connection.key("profile", user_id) for user_id in user_ids]
        return [profile or b"" for profile in await self._connection.redis.mget(keys)]

    async def saturated(self, user_ids: Sequence[str]) -> list[str]:
        """Those with so many events that Redis may have forgotten which of the earlier ones it counted."""
        connection, counts = self._connection, self._connection.redis.pipeline(transaction=False)
        for user_id in user_ids:
            counts.zcard(connection.key("seen", user_id))
        found = zip(user_ids, await counts.execute(), strict=True)
        return [user_id for user_id, count in found if count >= connection.settings.dedupe_events]

    async def rewrite(self, rewrites: Sequence[Rewrite]) -> None:
        """Facts appended since `old` was read are kept. A profile that changed otherwise is left alone."""
        connection = self._connection
        args: list[object] = [connection.prefix, connection.dedupe_seconds, connection.settings.dedupe_events]
        for user_id, old, new, erased_at in rewrites:
            args += [user_id, old, new, "" if erased_at is None else erased_at]
        await self._rewrite(args=args)

    async def symbols(self, keys: Sequence[int]) -> dict[int, str]:
        if not keys:
            return {}
        fields = [struct.pack("<q", key) for key in keys]
        names = await self._connection.redis.hmget(self._connection.key("symbols"), fields)
        return {key: name.decode() for key, name in zip(keys, names, strict=True) if name}

    async def record_published(
        self, names: Sequence[bytes], feeds: Sequence[bytes], partitions: Iterable[int] = ()
    ) -> bool:
        """Records users' feeds, or deletes the record given b"". False if the partitions were contested."""
        packed = b"".join(
            [
                b"%04d%b%b%b%b" % (shard_of(name), _count(len(name)), name, _count(len(feed)), feed)
                for name, feed in zip(names, feeds, strict=True)
            ]
        )
        return bool(
            await self._record_published(
                args=(self._connection.prefix, self._writer, packed, *_stamps(partitions))
            )
        )

    async def feeds(self, shard: int) -> dict[bytes, bytes]:
        """What `record_published` recorded for one shard's users."""
        feeds: dict[bytes, bytes] = await self._connection.redis.hgetall(
            self._connection.key("feeds", f"{shard:04}")
        )
        return feeds


def tidy(
    user_ids: Sequence[str], profiles: Sequence[bytes], added: Sequence[int], controls: Controls
) -> tuple[list[bytes], list[Rewrite]]:
    """Profiles without what was erased and compacted where that is due, and the changes to store."""
    tidied, rewrites = list(profiles), []
    for row, (user_id, old, count) in enumerate(zip(user_ids, profiles, added, strict=True)):
        erased_at = controls.erased_at(user_id)
        new = old if erased_at is None else forget(old, erased_at)
        if len(new) < len(old):
            rewrites.append(Rewrite(user_id, old, new, erased_at))
            tidied[row] = new
        elif needs_compacting(old, count):
            tidied[row] = compact(old, controls.corporate_actions)
            rewrites.append(Rewrite(user_id, old, tidied[row], None))
    return tidied, rewrites


def _stamps(partitions: Iterable[int]) -> list[str]:
    return [f"writer:{partition}" for partition in partitions]
