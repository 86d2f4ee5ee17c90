"""Each public topic's JSON Schema, from its type. To write them: python -m tickerfeed.schemas schemas"""

import json
import sys
from pathlib import Path
from typing import Any

import msgspec

from models.events.kinds import EVENT_KINDS
from streams.ingest.decoding import DeadLetter
from streams.outputs import OUTPUT_TYPES

_TYPES = {
    **{kind.name: kind.record for kind in EVENT_KINDS},
    **OUTPUT_TYPES,
    "dead-letters": DeadLetter,
}
_FORMS = {kind.name: list(kind.forms) for kind in EVENT_KINDS if kind.forms}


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
