"""Events as a producer would send them."""

from pathlib import Path

import msgspec

from models.events.files import FILE_NAMES, Events
from models.events.times import rfc3339
from models.events.types import Activity, News

_TIMES = ("published_at", "updated_at", "at")


def record_of(event: News | Activity) -> bytes:
    """The JSON for one Kafka record, or one line of a file."""
    fields = msgspec.structs.asdict(event).items()
    return msgspec.json.encode(
        {
            name: rfc3339(value) if name in _TIMES else value
            for name, value in fields
            if value and name != "undated"
        }
    )


def write_folder(events: Events, folder: Path) -> None:
    """Writes news.jsonl, trades.jsonl and clicks.jsonl."""
    folder.mkdir(parents=True, exist_ok=True)
    for topic, rows in (("news", events.news), ("trades", events.trades), ("clicks", events.clicks)):
        with (folder / FILE_NAMES[topic]).open("wb") as file:
            file.writelines(record_of(event) + b"\n" for event in rows)
