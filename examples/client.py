"""Page through a user's feed as an app would, and report what was shown and what was opened.

python examples/client.py USER [PAGES]
"""

import json
import os
import sys
import uuid
from datetime import UTC, datetime
from itertools import islice
from urllib.parse import quote, urlencode
from urllib.request import Request, urlopen

from kafka import KafkaProducer

user_id, page_count = sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 3
producer = KafkaProducer(bootstrap_servers=os.environ.get("TICKERFEED_KAFKA", "127.0.0.1:9092").split(","))


def get(path, **parameters):
    url = f"http://{os.environ.get('TICKERFEED_HTTP', '127.0.0.1:6066')}{path}?{urlencode(parameters)}"
    token = os.environ.get("TICKERFEED_TOKEN")
    with urlopen(
        Request(url, headers={"Authorization": f"Bearer {token}"} if token else {}), timeout=30
    ) as answer:
        return json.load(answer)


def pages(path, **parameters):
    """Any worker can answer any page."""
    while True:
        yield (page := get(path, **parameters))
        if page["next"] is None:
            return
        parameters["cursor"] = page["next"]


def report(topic, **fields):
    # The id makes a retry count once.
    event = {"id": uuid.uuid4().hex, "user_id": user_id, "at": datetime.now(UTC).isoformat(), **fields}
    producer.send(os.environ.get("TICKERFEED_PREFIX", "") + topic, json.dumps(event).encode()).get(timeout=30)


for page in islice(pages(f"/v1/users/{quote(user_id, safe='')}/feed", limit=5), page_count):
    if not (items := page["items"]):
        break
    for item in items:
        # With !r, a headline cannot send control codes to the terminal.
        print(f"{item['published_at']} {item['title']!r} ({item['reason']['text']})")
    # Report only what reached the screen, from the top. Here that is the whole page.
    report("impressions", feed_id=page["feed_id"], article_ids=[item["article_id"] for item in items])
    # This user opens the first story of each page.
    report("clicks", feed_id=page["feed_id"], article_id=items[0]["article_id"])
producer.close()
