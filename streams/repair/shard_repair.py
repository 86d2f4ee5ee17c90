"""Working out what one shard should hold, from its users' events and what Redis still has."""

import operator
import struct
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from models.events import wire
from models.events.types import Activity
from models.users.controls import Controls
from models.users.description import event_count
from models.users.history import open_positions
from models.users.preferences import only_preferences, with_preferences_of
from models.users.profile import FACT_SIZE, fact_of, forget, identity_of, profile_of
from streams.repair.migration import counted_in_format_1
from streams.state.compaction import due_rewrite
from streams.state.connection import RedisConnection
from streams.state.layout import (
    CHECKPOINT,
    FEED,
    IDENTITIES,
    MIGRATED_FIELD,
    OFFSET,
    OLD_IDENTITIES,
    PROFILE,
    SYMBOL,
    flattened,
    last_arrival,
    recent_identities,
    symbol_fields,
)
from streams.state.published import UNKNOWN
from streams.state.shards import Fields

USER_FIELDS = (PROFILE, IDENTITIES, OLD_IDENTITIES)
_arrival = struct.Struct("<I").pack


class Arrival(Struct, array_like=True, gc=False):
    """Events of one shard: a record of a topic, or some rows of the archive."""

    at: int
    events: list[Activity | wire.Refresh]
    checkpoint: bytes = b""  # The field of its partition.
    offset: int = 0


class StoredUser(NamedTuple):
    """The values of USER_FIELDS."""

    profile: bytes = b""
    identities: bytes = b""
    old_identities: bytes = b""


class ShardRepair:
    """Adds to each profile the records past the shard's checkpoints, or with `rebuild` makes it afresh."""

    def __init__(self, connection: RedisConnection, controls: Controls, *, rebuild: bool) -> None:
        self.rebuild = rebuild
        self.added = self.offered = 0  # Events that Redis lacked, of those that were read.
        self.erased: list[str] = []
        self._connection, self._controls = connection, controls
        self._events: dict[str, list[tuple[Arrival, Activity]]] = defaultdict(list)
        self._rebuilt: dict[str, StoredUser] = {}
        self._symbols: set[tuple[str, ...]] = set()

    def add(self, arrivals: Iterable[Arrival]) -> None:
        """May be called again, and then redoes only the users who have more."""
        touched = set()
        for arrival in arrivals:
            for event in arrival.events:
                theirs = self._events[event.user_id]
                touched.add(event.user_id)
                if not isinstance(event, wire.Refresh) and not self._controls.suppresses(event):
                    theirs.append((arrival, event))
                    self._symbols.add(event.symbols)
                    self.offered += 1
        if self.rebuild:
            self._rebuilt |= {user_id: self._from_history(user_id) for user_id in touched}

    def fields_needed(self, checkpoints: Iterable[bytes]) -> list[bytes] | None:
        """What `changes` must be given of the shard. None means all."""
        if self.rebuild:
            return None
        names = [user_id.encode() for user_id in self._events]
        return [*checkpoints, *(prefix + name for name in names for prefix in (*USER_FIELDS, FEED))]

    def changes(self, stored: Fields, *, history_is_whole: bool) -> Fields:
        """The fields to write, with b"" for those to delete.

        Where the history has holes, a stored profile with more events than it gives is the better one.
        """
        written, stored = stored, flattened(stored)
        named = {field[1:].decode() for field in stored if field[:1] in (*USER_FIELDS, FEED)}
        old = {
            user_id: StoredUser(*(stored.get(prefix + user_id.encode(), b"") for prefix in USER_FIELDS))
            for user_id in named.union(self._events)
        }
        new = {user_id: self._rebuilt.get(user_id, StoredUser()) for user_id in old}
        # Format 1's archive kept no record of its holes. A shard from then is first compared with it.
        is_trusted = self.rebuild and history_is_whole and MIGRATED_FIELD not in stored
        kept = {} if is_trusted else self._worth_keeping(stored, old, new, or_equal=not history_is_whole)

        wanted = dict.fromkeys(written.keys() - stored.keys(), b"")
        if self.rebuild and not kept:
            wanted |= {field: b"" for field in stored if field[:1] == SYMBOL or field == MIGRATED_FIELD}
        for symbols in self._symbols:
            wanted |= symbol_fields(symbols)
        for user_id, user in (new | kept).items():
            others = b"" if is_trusted else old[user_id].profile + new[user_id].profile
            whole = user._replace(profile=with_preferences_of(user.profile, others))
            wanted |= self._user_fields(user_id, old[user_id], whole, FEED + user_id.encode() in stored)
        return {field: value for field, value in wanted.items() if value != written.get(field, b"")}

    def _worth_keeping(
        self, stored: Fields, old: Mapping[str, StoredUser], new: Mapping[str, StoredUser], *, or_equal: bool
    ) -> dict[str, StoredUser]:
        """The stored users, brought up to date, who have more events than their history gives, or as many."""
        checkpoints = {field: OFFSET.unpack(stored[field])[0] for field in stored if field[:1] == CHECKPOINT}
        users = {user_id: self._caught_up(user_id, user, checkpoints) for user_id, user in old.items()}
        is_better = operator.ge if or_equal else operator.gt
        return {
            user_id: user
            for user_id, user in users.items()
            if user.profile
            and (
                not new[user_id].profile
                or is_better(event_count(user.profile), event_count(new[user_id].profile))
            )
        }

    def _user_fields(self, user_id: str, old: StoredUser, new: StoredUser, has_feed: bool) -> Fields:
        if (erased_at := self._controls.erased_at(user_id)) is not None:
            new = new._replace(profile=forget(new.profile, erased_at))
            if forget(old.profile, erased_at) != old.profile:
                self.erased.append(user_id)
        name, changed = user_id.encode(), new.profile != old.profile
        values = new if new.profile else StoredUser()
        fields = {prefix + name: value for prefix, value in zip(USER_FIELDS, values, strict=True)}
        if changed:
            self.added += max(event_count(new.profile) - event_count(old.profile), 0)
        if (changed or (not self.rebuild and user_id in self._events)) and (new.profile or has_feed):
            fields[FEED + name] = UNKNOWN  # Its owner then sends a feed, or a tombstone.
        return fields

    def _from_history(self, user_id: str) -> StoredUser:
        theirs, actions = self._events[user_id], self._controls.corporate_actions
        if not theirs:
            return StoredUser()
        profile = profile_of([event for _, event in theirs], actions)
        identities = self._recent({identity_of(event): arrival.at for arrival, event in theirs})
        is_quiet = last_arrival(identities) < time.time() - self._connection.profile_seconds
        expired = is_quiet and not open_positions([profile], actions)[0]
        return StoredUser(only_preferences(profile) if expired else profile, identities)

    def _caught_up(self, user_id: str, old: StoredUser, checkpoints: Mapping[bytes, float]) -> StoredUser:
        seen = {old.identities[start : start + 8] for start in range(0, len(old.identities), 12)}
        new: dict[bytes, int] = {}
        facts = b""
        for arrival, event in self._events.get(user_id, ()):
            is_past = not arrival.checkpoint or arrival.offset < checkpoints.get(arrival.checkpoint, 0)
            if is_past or (identity := identity_of(event)) in seen or identity in new:
                continue
            if not counted_in_format_1(event, old.old_identities):
                new[identity] = arrival.at
                facts += fact_of(event)
        if not new:
            return old
        rewrite = due_rewrite(user_id, old.profile + facts, len(facts) // FACT_SIZE, self._controls)
        return StoredUser(
            rewrite.new if rewrite else old.profile + facts,
            self._recent(new, old.identities),
            old.old_identities,
        )

    def _recent(self, arrivals: Mapping[bytes, int], earlier: bytes = b"") -> bytes:
        rows: Sequence[bytes] = [earlier, *(identity + _arrival(at) for identity, at in arrivals.items())]
        since = time.time() - self._connection.dedupe_seconds
        return recent_identities(b"".join(rows), since, self._connection.settings.dedupe_events)
