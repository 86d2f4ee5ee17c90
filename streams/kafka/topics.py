"""How each topic is made."""

from typing import Any

from models.events.kinds import EVENT_KINDS
from streams.kafka.settings import INPUTS, TopicSettings

# Well over the largest event, so that an oversized one gets in and is answered with a dead letter.
MAX_INPUT_BYTES = 4 << 20
# Room for a dead letter of the largest input, which is in base64.
MAX_OUTPUT_BYTES = 8 << 20
# On a resent record: its first topic id, partition and offset, which identify an event with no id.
PLACE_HEADER = "tickerfeed-place"

COMPACTED = ("recommendations", "rules")
# Small, and read whole.
SINGLE_PARTITION = (
    *(kind.name for kind in EVENT_KINDS if not kind.partitioned),
    "articles",
    "rules",
    "dead_letters",
)
DAY_MS = 86_400_000
MIN_LAG, MAX_LAG = "min.compaction.lag.ms", "max.compaction.lag.ms"


def topic_plan(role: str, settings: TopicSettings, brokers: int) -> dict[str, Any]:
    """One topic's options, as kafka-python's `create_topics` takes them."""
    replicas = min(settings.replicas, brokers)
    configs = {
        "max.message.bytes": MAX_INPUT_BYTES if role in INPUTS else MAX_OUTPUT_BYTES,
        "min.insync.replicas": max(1, replicas - 1),
        # Kafka deletes and compacts closed segments only, and a quiet topic would seldom close one.
        "segment.ms": DAY_MS,
        **cleanup_configs(role, settings),
    }
    return {
        "num_partitions": 1 if role in SINGLE_PARTITION else settings.partitions,
        "replication_factor": replicas,
        "configs": {name: str(value) for name, value in configs.items()},
    }


def cleanup_configs(role: str, settings: TopicSettings) -> dict[str, str | int]:
    if role == "recommendations":
        # Every feed stays until the audit trail has had time to read it. An erased user's go a day later.
        kept = round(settings.feed_retention_days * DAY_MS)
        return {"cleanup.policy": "compact", MIN_LAG: kept, MAX_LAG: kept + DAY_MS}
    if role in COMPACTED:
        return {"cleanup.policy": "compact", MAX_LAG: DAY_MS}
    days = settings.article_retention_days if role == "articles" else settings.retention_days
    return {"cleanup.policy": "delete", "retention.ms": round(days * DAY_MS)}
