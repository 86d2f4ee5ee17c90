"""The routes through the real commands, on Kafka and Redis, with two workers."""

import json
from contextlib import closing
from itertools import cycle
from urllib.parse import urlencode

from tests.streams.desk import Desk
from tests.streams.http.app import check_answer, distinct_words, ids
from tickerfeed.sample import SECURITIES


def get(worker, path, **parameters):
    status, text = worker.get(f"{path}?{urlencode(parameters)}")
    check_answer(path, status, body := json.loads(text))
    return body


def test_a_user_pages_across_two_workers_while_news_and_controls_arrive(site):
    site.run("train", "--securities", SECURITIES)
    workers = [site.start("worker") for _ in range(2)]

    def on_both(condition, what):
        for worker in workers:
            worker.ready().wait_until(lambda worker=worker: condition(worker), what)

    def has(id_, **whose):
        return lambda worker: "title" in get(worker, f"/v1/articles/{id_}", **whose)

    def lacks(id_):
        return lambda worker: not has(id_)(worker)

    with closing(Desk(site)) as desk:
        stories = {f"n{n}" for n in range(1, 31)}
        for n in range(1, 31):
            desk.news(f"n{n}", f"Apple {distinct_words(n)}", age=3600 + n // 3, tickers=["AAPL"])
        desk.news("premium", "Apple loses a patent case", age=9000, entitlement="gold")
        desk.control("preferences", user_id="ann", entitlements=["gold"])
        desk.trade("ann", "AAPL")
        on_both(
            lambda worker: len(get(worker, "/v1/search", q="apple", user_id="ann", limit=99)["items"]) == 31,
            "the news",
        )
        assert not has("premium")(workers[0]) and not has("premium", user_id="bo")(workers[1])

        seen, cursor, withdrawn = [], {}, None
        for turn, worker in enumerate(cycle(workers)):
            page = get(worker, "/v1/users/ann/feed", limit=8, **cursor)
            seen += ids(page)
            if not page["next"]:
                break
            cursor = {"cursor": page["next"]}
            desk.click("ann", ids(page)[0], feed_id=page["feed_id"])
            desk.news(f"late{turn}", f"Nvidia {distinct_words(100 + turn)}")
            on_both(has(f"late{turn}"), "a new story")
            if turn == 0:
                withdrawn = min(stories - set(seen))
                desk.send("news", {"id": withdrawn, "retracted": True})
                on_both(lacks(withdrawn), "the retraction")
        assert len(seen) == len(set(seen))
        assert {id_ for id_ in seen if not id_.startswith("late")} == stories - {withdrawn} | {"premium"}

        desk.feed("ann")
        desk.news("urgent", "Apple files for bankruptcy", priority="high")
        on_both(lambda worker: "urgent" in ids(get(worker, "/v1/users/ann/alerts")), "the alert")
        desk.control("restrict", symbol="AAPL")
        on_both(lambda worker: not ids(get(worker, "/v1/stocks/AAPL/news")), "the restriction")
        assert not any(ids(get(worker, "/v1/users/ann/alerts")) for worker in workers)
