import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from models.errors import InputError
from models.events.decode import Decoder
from models.events.kinds import EVENT_KINDS
from models.events.settings import EventSettings
from tickerfeed.schemas import schemas

FOLDER = Path(__file__).parents[2] / "schemas"
DECODER = Decoder(EventSettings())
DECODE = {kind.name: DECODER.of(kind) for kind in EVENT_KINDS}


def test_the_committed_schemas_are_current():
    committed = {path.name: json.loads(path.read_text()) for path in FOLDER.glob("*.json")}
    assert committed == schemas(), "run: python -m tickerfeed.schemas schemas"
    for schema in committed.values():
        Draft202012Validator.check_schema(schema)


@pytest.mark.parametrize(
    ("topic", "record", "is_valid"),
    [
        ("news", {"id": "n1", "published_at": "2026-03-02T09:30:00+08:00", "title": "T", "extra": 1}, True),
        ("news", {"id": 1, "retracted": True}, True),
        ("news", {"id": 1, "retracted": False}, False),
        ("news", {"id": 1, "published_at": 1, "title": 5}, False),
        ("trades", {"user_id": 1, "symbol": "AAPL", "side": "watch", "at": 1.5, "quantity": 10}, True),
        ("trades", {"user_id": 1, "symbol": "AAPL", "side": "lend", "at": 1}, False),
        ("positions", {"user_id": 1, "at": 1, "positions": [{"symbol": "F", "quantity": -1}]}, True),
        ("positions", {"user_id": 1, "at": 1, "positions": [{"symbol": "F"}]}, False),
        ("controls", {"action": "split", "symbol": "F", "ratio": "1/3", "at": 1}, True),
        ("controls", {"action": "split", "symbol": "F", "ratio": 4}, False),
        ("controls", {"action": "restrict", "symbol": "BA", "user_id": "u"}, False),
        ("clicks", {"user_id": "u", "article_id": 7, "at": 1}, True),
        ("clicks", {"user_id": "u", "at": 1}, False),
        ("impressions", {"user_id": "u", "article_ids": ["n1", 2], "at": 1, "feed_id": "f"}, True),
        ("impressions", {"user_id": "u", "article_ids": list(range(201)), "at": 1}, False),
        ("controls", {"action": "mute", "user_id": "u", "source": "Wire", "symbol": None}, True),
        ("controls", {"action": "mute", "user_id": "u", "source": "Wire", "symbol": "F"}, False),
        ("controls", {"action": "preferences", "user_id": "u", "entitlements": []}, True),
        ("controls", {"action": "preferences", "user_id": "u"}, False),
        ("controls", {"action": "pin", "article_id": 1, "symbol": "F", "until": 1_800_000_000}, True),
        ("controls", {"action": "pin", "article_id": 1, "user_id": "u"}, False),
        ("controls", {"action": "restrict", "symbol": "AAPL"}, True),
        ("controls", {"action": "erase", "symbol": "AAPL"}, False),
    ],
)
def test_a_schema_and_the_decoder_agree(topic, record, is_valid):
    try:
        decodes = bool(DECODE[topic](json.dumps(record).encode(), "place", 0))
    except InputError:
        decodes = False
    assert Draft202012Validator(schemas()[f"{topic}.schema.json"]).is_valid(record) == decodes == is_valid
