"""The part of `doctor` that looks for records that are gone, or were gone before they were read."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing
from datetime import UTC, datetime
from typing import NamedTuple

from kafka import TopicPartition
from kafka.admin import OffsetSpec
from kafka.errors import CoordinatorLoadInProgressError, CoordinatorNotAvailableError, NotCoordinatorError
from redis import RedisError

from batch.archive.gaps import read_gaps
from batch.archive.stored import open_archive
from models.events.types import Rule
from models.gaps import Gap
from streams.kafka.inspection import TopicDescription, committed_offsets, describe_topics
from streams.kafka.settings import SHARED
from streams.state.connection import RedisConnection
from streams.state.gaps import GapStore, Progress
from streams.state.rules import RuleStore
from tickerfeed.audit_trail import audit_archive
from tickerfeed.findings import Finding
from tickerfeed.settings import Settings

RECENT_DAYS = 7


class _InRedis(NamedTuple):
    progress: Progress
    gaps: list[Gap]
    rules: set[Rule]


def check_gaps(settings: Settings) -> Iterator[Finding]:
    cluster, archive = settings.cluster, open_archive(settings.home)
    with cluster.admin() as admin:
        topics = {role: one for role, one in describe_topics(admin, cluster).items() if one.in_sync}
        earliest = {
            TopicPartition(*one): OffsetSpec.EARLIEST
            for topic in topics.values()
            for one in topic.all_partitions()
        }
        firsts = {one: found.offset for one, found in admin.list_partition_offsets(earliest).items()}
        try:
            committed = committed_offsets(admin, cluster, {topic.name: topic.id for topic in topics.values()})
        except (CoordinatorNotAvailableError, CoordinatorLoadInProgressError, NotCoordinatorError):
            committed = {}  # As on a new cluster, where no group has committed yet.
    stored = asyncio.run(_read_redis(settings))
    by_workers = {
        one: max(committed.get(one, -1), stored.progress.get((topics[role].id, one.partition), -1))
        for role in topics.keys() & SHARED
        for one in topics[role].all_partitions()
    }
    archived = archive.offsets() if archive else {}
    if archive and settings.audit.enabled:
        archived |= audit_archive(settings).offsets()
    by_archiver = {
        (topic.name, partition): offset
        for role, topic in topics.items()
        if role != "rules"
        for partition, offset in archived.get(f"{topic.name} {topic.id}", {}).items()
    }
    faults = [
        *_expired(by_workers, firsts, "the workers read them: start workers, or add more"),
        *_expired(by_archiver, firsts, "they were archived: start `tickerfeed batch`"),
        *_lost_rules(settings, topics, stored.rules | set(archive.rules() if archive else ())),
    ]
    findings = [Finding("FAILED", "records", text) for text in faults]
    unarchived = [*read_gaps(settings.home / "archive"), *read_gaps(settings.audit_folder)]
    for gap in sorted([*stored.gaps, *unarchived], key=lambda gap: gap.at):
        if gap.at > time.time() - RECENT_DAYS * 86400:
            when = f"{datetime.fromtimestamp(gap.at, UTC):%Y-%m-%d %H:%M} UTC"
            findings.append(Finding("warning", "records", f"{when}: {gap.text}"))
    yield from findings or [Finding("ok", "records", f"none went missing in the last {RECENT_DAYS} days")]


def _expired(
    offsets: Mapping[tuple[str, int], int], firsts: Mapping[tuple[str, int], int], before: str
) -> Iterator[str]:
    counts = Counter[str]()
    for partition, offset in offsets.items():
        if offset >= 0:
            counts[partition[0]] += max(firsts.get(partition, 0) - offset, 0)
    for topic, count in sorted((+counts).items()):
        yield f"{count:,} records of {topic} expired before {before}"


def _lost_rules(
    settings: Settings, topics: Mapping[str, TopicDescription], known: set[Rule]
) -> Iterator[str]:
    if known and "rules" in topics:
        from batch.archive.reader import TopicReader  # It brings polars, which is slow to import.

        with closing(TopicReader(settings.cluster, {}, ["rules"])) as reader:
            if lost := known.difference(reader.drain()):
                yield f"{topics['rules'].name} has lost {len(lost):,} rules: start a worker to restore them"


async def _read_redis(settings: Settings) -> _InRedis:
    connection = RedisConnection(settings.redis, settings.prefix, settings.worker)
    try:
        gaps = GapStore(connection)
        return _InRedis(await gaps.progress(), await gaps.gaps(), await RuleStore(connection).read())
    except RedisError:  # The check of Redis reports it.
        return _InRedis({}, [], set())
    finally:
        await connection.close()
