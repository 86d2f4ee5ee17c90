"""Pages have no repeats and no gaps, whatever happens between them."""

import random

import pytest

from models.ranking import paging
from tests.streams.http.app import distinct_words, ids

LISTS = [
    ("/v1/users/ann/feed", {}),
    ("/v1/users/ann/feed", {"symbol": "AAPL"}),
    ("/v1/stocks/AAPL/news", {}),
    ("/v1/search", {"q": "apple"}),
    ("/v1/articles/anchor/related", {}),
]


@pytest.mark.parametrize("remembered", [200, 12])
@pytest.mark.parametrize(("path", "parameters"), LISTS)
def test_each_thread_comes_once_across_two_workers(start_app, monkeypatch, path, parameters, remembered):
    """Each story has a copy, times tie, and the workers meet the articles in opposite orders."""
    monkeypatch.setattr(paging, "REMEMBERED", remembered)
    workers, draw = [start_app(), start_app()], random.Random(0)

    def story(thread, copy, age):
        return workers[0].story(f"{thread}/{copy}", f"Apple {distinct_words(thread)}", age, tickers=("AAPL",))

    stories = [story(thread, copy, 600 * draw.randint(1, 9)) for thread in range(1, 41) for copy in "ab"]
    for worker, order in zip(workers, (stories, stories[::-1]), strict=True):
        worker.publish("anchor", "Apple sells phones", source="Other")
        worker.trade("ann", "AAPL")
        for one in order:
            worker.backend.send([one])
    seen, cursor, retracted = [], {}, set()
    for turn in range(100):
        page = workers[turn % 2].get(path, limit=draw.randint(3, 7), **parameters, **cursor)
        assert page["items"] and not retracted & {id_.partition("/")[0] for id_ in ids(page)}
        seen += [id_.partition("/")[0] for id_ in ids(page)]
        if not page["next"]:
            break
        cursor = {"cursor": page["next"]}
        assert len(page["next"]) < 11 * (remembered + 7) + 60
        arrivals = [story(100 + turn, "a", 0), story(draw.randint(1, 40), f"c{turn}", -turn)]
        withdrawn = [str(thread) for thread in range(1, 41) if str(thread) not in seen][: turn == 1]
        retracted.update(withdrawn)
        for worker in workers:
            worker.backend.send(arrivals)
            worker.click("ann", ids(page)[0])
            for article in worker.backend.engine.articles():
                if article.id.partition("/")[0] in retracted:
                    worker.rule("retract", article.id)
        if turn == 2:
            workers[1].backend.swap(workers[1].backend.engine.model.version)
    assert page["next"] is None and len(seen) == len(set(seen))
    assert set(seen) >= set(map(str, range(1, 41))) - retracted


def test_a_long_list_is_whole_and_its_cursor_stops_growing(app):
    app.backend.send([app.story(str(n), age=n // 3) for n in range(450)])
    pages = list(app.pages("/v1/users/ann/feed", limit=99))
    assert sorted(int(id_) for page in pages for id_ in ids(page)) == list(range(450))
    assert max(len(page["next"] or "") for page in pages) < 3300


def test_a_cursor_belongs_to_its_list(app):
    app.backend.send([app.story(str(n), source="Wire") for n in range(3)])
    cursor = app.get("/v1/users/ann/feed", limit=1)["next"]
    assert len(app.get("/v1/users/ann/feed", cursor=cursor)["items"]) == 2
    for path in ("/v1/users/bo/feed", "/v1/users/ann/alerts", "/v1/users/ann/feed?source=Wire"):
        assert app.answer(path, cursor=cursor)[1]["parameter"] == "cursor"
    assert app.answer("/v1/users/ann/feed", cursor=cursor[:-2])[0] == 400
