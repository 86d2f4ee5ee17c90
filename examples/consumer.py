"""Keep each user's latest feed, as an app's backend would, and print feeds as they change."""

import json
import os

from kafka import KafkaConsumer

# The topic is compacted, so reading from its start gives every user's feed.
consumer = KafkaConsumer(
    os.environ.get("TICKERFEED_PREFIX", "") + "recommendations",
    bootstrap_servers=os.environ.get("TICKERFEED_KAFKA", "127.0.0.1:9092").split(","),
    auto_offset_reset="earliest",
    isolation_level="read_committed",
)

feeds = {}
for record in consumer:
    user_id = record.key.decode()
    if record.value is None:  # The user was erased.
        feeds.pop(user_id, None)
        continue
    feed = json.loads(record.value)
    if user_id in feeds and feed["seq"] <= feeds[user_id]["seq"]:  # Delivery is at least once.
        continue
    feeds[user_id] = feed
    for item in feed["items"]:
        # With !r, a headline cannot send control codes to the terminal.
        print(f"{user_id!r}: {item['title']!r} ({item['reason']['text']})", flush=True)
