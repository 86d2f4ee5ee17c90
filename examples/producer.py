"""Send a story and a trade to Tickerfeed. It takes only kafka-python, and no keys or ordering."""

import json
import os
import uuid
from datetime import UTC, datetime

from kafka import KafkaProducer

prefix = os.environ.get("TICKERFEED_PREFIX", "")
now = datetime.now(UTC).isoformat()

story = {"id": "example-1", "published_at": now, "title": "[Simulated] Apple raises its dividend"}
# The id makes a retry count once.
trade = {"id": uuid.uuid4().hex, "user_id": "example-user", "symbol": "AAPL", "side": "buy", "at": now}

producer = KafkaProducer(bootstrap_servers=os.environ.get("TICKERFEED_KAFKA", "127.0.0.1:9092").split(","))
for topic, event in (("news", story), ("trades", trade)):
    # Without get(), a send that failed would go unnoticed.
    producer.send(prefix + topic, json.dumps(event).encode()).get(timeout=30)
    print(f"sent to {prefix + topic}")
producer.close()
