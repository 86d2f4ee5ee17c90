"""Reads what was sent to users from the topics that carried it, so workers write no second copy of a feed."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

import msgspec

from batch.archive.archive import Offsets
from batch.archive.reader import KafkaAccess, TopicReader
from batch.audit.erasures import EraseRequest, FeedTombstone
from batch.audit.records import Delivery, SentItem, SentList, user_key
from models.events import wire
from models.events.keys import key_of

KINDS = {"recommendations": "feed", "served": "served", "alerts": "alert", "recalls": "recall"}

AuditEvent = Delivery | EraseRequest | FeedTombstone
JsonOf = Callable[[Any], bytes]  # A Kafka record's value as JSON, which it is not if outputs are in Avro.
PLAIN_JSON: JsonOf = attrgetter("value")


class _Notice(SentItem, gc=False, kw_only=True):
    """An alert or a recall."""

    user_id: str
    alert_id: str | None = None
    id: str | None = None
    model: str | None = None
    level: str | None = None
    cause: str | None = None


_decode_list = msgspec.json.Decoder(SentList).decode
_decode_notice = msgspec.json.Decoder(_Notice).decode


class AuditReader(TopicReader):
    def __init__(
        self,
        cluster: KafkaAccess,
        offsets: Offsets,
        user_id: str | None = None,
        *,
        erasures_only: bool = False,
        as_json: JsonOf = PLAIN_JSON,
    ) -> None:
        """With a `user_id`, other users' records are passed over."""
        super().__init__(cluster, offsets, ["rules"] if erasures_only else ["rules", *KINDS])
        self._as_json = as_json
        self._only = None if user_id is None else user_id.encode()
        self._next_feed: dict[int, int] = {}  # By partition.
        self._resumed = bool(offsets)

    def _events(self, role: str, records: list[Any]) -> list[AuditEvent]:
        if role == "recommendations":
            self._check_compaction(records)
        if self._only is not None and role != "rules":
            records = [record for record in records if record.key == self._only]
        return super()._events(role, records)

    def _decode(self, role: str, record: Any) -> list[AuditEvent]:
        if record.value is None:
            is_feed = role == "recommendations" and record.key
            user_id = record.key.decode(errors="replace") if is_feed else None
            return [FeedTombstone(user_key(user_id), record.timestamp)] if user_id else []
        if role == "rules":
            rule = wire.decode_rule(record.value)
            if rule.kind != "erase":
                return []
            until = max(int(rule.at * 1000), record.timestamp)
            return [EraseRequest(key_of(rule.subject), None if rule.undated else rule.at, until)]
        return [delivery_of(role, self._as_json(record), record.timestamp)]

    def _check_compaction(self, records: list[Any]) -> None:
        """Feeds have consecutive offsets until Kafka compacts them. A first read starts where it can."""
        first, last = records[0], records[-1]
        start = self._next_feed.get(first.partition, self.starts[first.topic, first.partition])
        self._next_feed[first.partition] = last.offset + 1
        if self._resumed and (missing := last.offset + 1 - start - len(records)) > 0:
            text = f"{missing:,} records of {first.topic} were compacted away before they were archived"
            self._note_gap("recommendations", text)


def delivery_of(role: str, value: bytes, at: int) -> Delivery:
    """From a record of one of the topics in KINDS."""
    try:
        sent = _as_list(value) if role in ("alerts", "recalls") else _decode_list(value)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise wire.Foreign(f"is not a Tickerfeed record ({error})") from None
    return Delivery(KINDS[role], at, sent)


def _as_list(value: bytes) -> SentList:
    notice = _decode_notice(value)
    alert_id = notice.alert_id or notice.id
    return SentList(
        notice.user_id,
        [notice],
        model=notice.model,
        alert_id=alert_id,
        level=notice.level,
        cause=notice.cause,
    )
