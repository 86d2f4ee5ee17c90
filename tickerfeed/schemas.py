"""Each public topic's JSON Schema, from its type. To write them: python -m tickerfeed.schemas schemas"""

import json
import sys
from pathlib import Path
from typing import Any

import msgspec

from models.alerts.policy import Alert
from models.events.records import ClickRecord, ControlRecord, NewsRecord, TradeRecord
from models.ranking.feed.feeds import Feed
from streams.ingest.decoding import DeadLetter

_TYPES = {
    "news": NewsRecord,
    "trades": TradeRecord,
    "clicks": ClickRecord,
    "controls": ControlRecord,
    "recommendations": Feed,
    "alerts": Alert,
    "dead-letters": DeadLetter,
}
# These topics take records of two forms, and each form has its own required fields.
_FORMS = {
    "news": [
        {"required": ["id", "published_at", "title"]},
        {"required": ["id", "retracted"], "properties": {"retracted": {"const": True}}},
    ],
    "controls": [
        {"required": ["symbol"], "properties": {"action": {"enum": ["restrict", "unrestrict"]}}},
        {"required": ["user_id"], "properties": {"action": {"enum": ["opt_out", "opt_in", "erase"]}}},
    ],
}


def schemas() -> dict[str, dict[str, Any]]:
    """By file name."""
    return {
        f"{topic}.schema.json": {
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "title": f"A record of Tickerfeed's {topic} topic",
            **({"anyOf": _FORMS[topic]} if topic in _FORMS else {}),
            **msgspec.json.schema(kind),
        }
        for topic, kind in _TYPES.items()
    }


if __name__ == "__main__":
    for name, schema in schemas().items():
        Path(sys.argv[1], name).write_text(json.dumps(schema, indent=2) + "\n")
