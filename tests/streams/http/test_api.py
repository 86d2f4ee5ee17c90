"""What each route gives. The client also holds each answer to /openapi.json."""

import asyncio
import time
from urllib.parse import quote

import pytest
from jsonschema import Draft202012Validator

from models.events.rules import user_hash
from models.ranking.request import Request
from streams.feeds.encoding import decode_feeds
from tests.streams.http.app import ids

DEAL = "Microsoft agrees to buy a games studio for $9 billion"


def test_an_item_has_what_a_screen_shows(app):
    app.publish("n", "Apple raises its dividend", url="https://example.com/n", source="Wire")
    feed = app.get("/v1/users/ann/feed")
    [item] = feed["items"]
    assert (item["url"], item["source"], item["symbols"]) == ("https://example.com/n", "Wire", ["AAPL"])
    assert item["thread"] == "n" and item["importance"] == pytest.approx(
        app.backend.engine.article("n").importance, abs=1e-3
    )
    assert (feed["variant"], feed["next"]) == ("default", None)
    assert feed["feed_id"] != app.get("/v1/users/ann/feed")["feed_id"]


def test_without_parameters_the_feed_is_the_one_on_the_topic_and_concurrent_users_get_their_own(app):
    holders = {"ann": "AAPL", "a/b {1} 用户": "KO", "cy": "NVDA"}
    for user, symbol in holders.items():
        app.backend.send([app.story(f"{symbol}{n}", tickers=(symbol,)) for n in range(8)])
        app.trade(user, symbol)
    users, read, reads = [*holders, *holders], app.backend.profiles, []

    async def slow_read(user_ids):
        reads.append(user_ids)
        await asyncio.sleep(0.2)
        return await read(user_ids)

    async def together():
        return await asyncio.gather(*(app.fetch(f"/v1/users/{quote(user, '')}/feed") for user in users))

    app.backend.profiles = slow_read
    for user, (_, feed) in zip(users, app.run(together()), strict=True):
        [pushed] = decode_feeds(app.backend.engine.recommend(Request({user: app.run(read([user]))[0]})))
        assert (feed["user_id"], ids(feed)) == (user, [item.article_id for item in pushed.items])
        assert feed["items"][0]["symbols"] == [holders[user]]
    assert len(reads) < len(users)


@pytest.mark.parametrize("path", ["/v1/users/ann/feed", "/v1/stocks/AAPL/news", "/v1/search?q=AAPL"])
def test_lists_narrow_by_source_and_language(app, path):
    app.publish("en", "Apple opens a store", tickers=("AAPL",), source="Wire")
    app.publish("zh", "苹果公司发布新品", tickers=("AAPL",), source="财经")
    app.publish("de", "Apple senkt die Preise", tickers=("AAPL",), source="Wire", language="de-de")
    assert sorted(app.all(path, source="wire")) == ["de", "en"]
    assert sorted(app.all(path, language=["zh-CN", "DE"])) == ["de", "zh"]
    assert app.all(path, source="财经", language="en") == []


def test_before_any_news_every_list_is_empty(app):
    for path in ("users/u/feed", "users/u/alerts", "stocks/KO/news", "search?q=KO"):
        assert app.all(f"/v1/{path}", language="en") == []


def test_a_muted_story_leaves_every_list_and_can_still_be_opened(app):
    app.publish("muted", "Apple opens a store", source="Tabloid")
    app.publish("kept", "Apple cuts its forecast")
    app.prefer("ann", **{"source:Tabloid": True})
    assert app.all("/v1/users/ann/feed") == ["kept"]
    for path in ("/v1/stocks/AAPL/news", "/v1/search?q=apple", "/v1/articles/kept/related"):
        assert "muted" in app.all(path) and "muted" not in app.all(path, user_id="ann")
    assert app.get("/v1/articles/muted", user_id="ann")["source"] == "Tabloid"


def test_a_stock_has_the_stories_about_it_newest_first_in_any_spelling(app):
    app.publish("old", "Apple opens a store", age=900)
    app.publish("new", "Apple cuts its forecast", age=30)
    app.publish("other", "Nvidia ships a chip", body="It was a quiet day. " * 9 + "Apple is a customer.")
    app.click("ann", "old")
    for spelling in ("AAPL", "aapl", "NASDAQ:AAPL", "AAPL%20UW"):
        assert app.all(f"/v1/stocks/{spelling}/news", user_id="ann", limit=1) == ["new", "old"]
    assert app.all("/v1/users/ann/feed", symbol="AAPL.O") == ["new"]
    assert app.answer("/v1/stocks/NEWCO/news")[0] == 404
    app.rule("rename", "AAPL", to="NEWCO", ratio="1")
    assert app.all("/v1/stocks/NEWCO/news") == ["new", "old"]


def test_related_stocks_leave_out_muted_and_restricted_ones(app):
    answer = app.get("/v1/stocks/nvda/related", limit=3)
    first, *others = (stock["symbol"] for stock in answer["related"])
    assert answer["symbol"] == "NVDA" and len(others) == 2
    app.prefer("ann", **{f"symbol:{first}": True})
    assert app.get("/v1/stocks/NVDA/related", limit=2, user_id="ann")["related"] == answer["related"][1:]
    app.rule("restrict", first)
    assert [stock["symbol"] for stock in app.get("/v1/stocks/NVDA/related", limit=2)["related"]] == others
    assert app.get(f"/v1/stocks/{first}/related")["related"] == []


def test_an_article_has_its_entities_and_thread_and_related_stories_are_from_other_threads(app):
    app.publish("first", DEAL, age=500, body="The deal closes in May.", source="A")
    app.publish("copy", DEAL, source="B")
    app.publish("near", "Microsoft names a new finance chief")
    app.publish("far", "Coca-Cola recalls a drink")
    article = app.get("/v1/articles/first")
    assert (article["title"], article["body"], article["language"]) == (DEAL, "The deal closes in May.", "en")
    assert article["entities"]["stock:MSFT"] >= 0.5 and article["entity_names"]["stock:MSFT"] == "Microsoft"
    assert [(one["article_id"], one["thread"]) for one in article["versions"]] == [
        ("copy", article["thread"])
    ]
    assert app.all("/v1/articles/first/related") == ["near"]
    app.rule("retract", "first")
    assert app.get("/v1/articles/copy")["versions"] == []
    for path in ("/v1/articles/first", "/v1/articles/first/related", "/v1/articles/never"):
        assert app.answer(path) == (404, {"error": "no such article"})


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("aapl", ["apple"]),
        ("$NVDA", ["tagged"]),
        ("nvidia", ["tagged"]),
        ("Dividends", ["apple", "body"]),
        ("AAPL dividend", ["apple"]),
        ("nestle, ZURICH", ["body"]),
        ("divid", []),
        ("href", []),
        ("白酒", ["chinese"]),
        ("茅臺 提价", ["chinese"]),
        ("酒", ["chinese"]),
        ("酒白", []),
        (".*", []),
    ],
)
def test_search(app, text, found):
    app.publish("apple", "Apple raises its dividend", age=9000)
    app.publish("body", "A quiet day", body='<p><a href="x">Nestlé</a> kept its dividend in Zürich.</p>')
    app.publish("tagged", "A new chip ships", tickers=("NVDA",))
    app.publish("chinese", "贵州茅台提价", body="白酒板块走强。")
    assert app.all("/v1/search", q=text, limit=1) == found


def test_a_story_on_the_same_stock_is_nearer_than_one_in_the_same_words(app):
    app.publish("anchor", "Analysts offer their insights on Apple this week")
    app.publish("template", "Analysts offer their insights on Microsoft this week")
    app.publish("same stock", "Apple opens a store in Mumbai")
    assert app.all("/v1/articles/anchor/related") == ["same stock", "template"]


def test_search_follows_corrections_and_the_window(start_app):
    app = start_app()
    app.publish("fixed", "Margins widen")
    assert app.all("/v1/search", q="widen") == ["fixed"]
    app.publish("fixed", "Margins narrow", updated_at=time.time())
    assert (app.all("/v1/search", q="widen"), app.all("/v1/search", q="narrow")) == ([], ["fixed"])
    body = " ".join(f"w{n}" for n in range(1500))  # Enough to move the index's rows and its words.
    for lot in range(2):
        app.backend.send([app.story(f"{lot}-{n}", body=f"{body} lot{lot}n{n}") for n in range(140)])
        assert app.all("/v1/search", q="lot0n7") == ["0-7"]
    assert app.all("/v1/search", q="narrow") == ["fixed"]


def test_recent_alerts_are_paged_and_lose_those_that_were_recalled_or_barred(app):
    titles = {"MSFT": DEAL, "KO": "Coca-Cola files for bankruptcy", "NVDA": "Nvidia chief executive resigns"}
    for symbol, title in titles.items():
        app.trade("ann", symbol)
        app.publish(symbol, title, age=1, priority="high", source=symbol)
    path = "/v1/users/ann/alerts"
    assert app.all(path, limit=2) == ["NVDA", "KO", "MSFT"]
    assert app.all(path, source="ko") == ["KO"] and app.all("/v1/users/bo/alerts") == []
    app.rule("restrict", "KO")
    app.rule("restrict", "KO", active=False)
    assert app.all(path) == ["NVDA", "MSFT"]
    # Straight to the engine, as on a worker that does not own the user, so that no recall is recorded.
    engine = app.backend.engine
    engine.add_articles(
        engine.model.linker.link([app.story("MSFT", DEAL.replace("9", "2"), updated_at=time.time())])
    )
    assert app.all(path) == ["NVDA"]
    app.rule("erase", user_hash("ann"))
    assert app.all(path) == []


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("/v1/users/u/feed?limt=3", "limt"),
        ("/v1/users/u/feed?user_id=v", "user_id"),
        ("/v1/users/u/feed?limit=0", "limit"),
        ("/v1/users/u/feed?limit=101", "limit"),
        ("/v1/users/u/feed?limit=ten", "limit"),
        ("/v1/users/u/feed?limit=1&limit=2", "limit"),
        ("/v1/users/u/feed?symbol=%3F%3F", "symbol"),
        ("/v1/users/u/feed?symbol=NEWCO", "symbol"),
        ("/v1/users/u/feed?cursor=é", "cursor"),
        ("/v1/users/u/alerts?cursor=AAAA", "cursor"),
        ("/v1/users/u/profile?limit=1", "limit"),
        ("/v1/stocks/AAPL/news?language=English!", "language"),
        ("/v1/stocks/AAPL/news?source=", "source"),
        ("/v1/articles/n?user_id=", "user_id"),
        ("/v1/search", "q"),
        ("/v1/search?q=%20", "q"),
        (f"/v1/search?q={'a' * 201}", "q"),
    ],
)
def test_a_bad_parameter_is_named(app, path, name):
    status, body = app.answer(path)
    assert (status, body["parameter"]) == (400, name) and body["error"].startswith(name)


def test_the_description_has_every_route_with_its_parameters(app):
    description = app.get("/openapi.json", check=False)
    served = {route.resource.canonical for route in app.client.app.router.routes()}
    assert description["paths"].keys() == {
        path for path in served if path.startswith("/v1/") and "console" not in path
    }
    parameters = {one["name"]: one for one in description["paths"]["/v1/search"]["get"]["parameters"]}
    assert parameters.keys() == {"q", "limit", "cursor", "source", "language", "user_id"}
    assert parameters["q"]["required"] and parameters["limit"]["schema"]["maximum"] == 100
    for schema in description["components"]["schemas"].values():
        Draft202012Validator.check_schema(schema)
    app.trade("ann", "AAPL")
    app.prefer("ann", daily_cap=3, languages=("en",), **{"symbol:KO": True})
    assert app.get("/v1/users/ann/profile")["holdings"] == ["AAPL"]
