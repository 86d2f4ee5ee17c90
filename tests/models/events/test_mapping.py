import json

import pytest

from models.errors import InputError
from models.events.decode import Decoder
from models.events.kinds import KIND_NAMED
from models.events.settings import EventSettings
from models.events.types import News, Retraction

AT = 1_772_461_800.0  # 2026-03-02T14:30:00Z
STORY = {"id": "n1", "published_at": AT, "title": "Title"}
TRADE = {"user_id": "u1", "symbol": "AAPL", "side": "buy", "at": AT}


def events(topic, record, paths=None, **options):
    decode = Decoder(EventSettings(**{topic: paths or {}}, **options)).of(KIND_NAMED[topic])
    return decode(record if isinstance(record, bytes) else json.dumps(record).encode(), "place:7", AT + 9)


def test_expressions_match_fall_back_and_join():
    paths = {
        "title": "= head || brief",
        "published_at": "= [day, clock]",
        "retracted": "= lower(state) == 'x'",
    }
    record = {"id": 1, "head": "", "brief": "Brief", "day": 20260302, "clock": 143000, "state": "ok"}
    (story,) = events("news", record, paths)
    assert (story.title, story.published_at) == ("Brief", AT)
    assert events("news", record | {"state": "X"}, paths) == [Retraction("1", AT + 9)]


def test_where_skips_records():
    paths = {"where": "= status == 'filled'"}
    assert [len(events("trades", TRADE | {"status": status}, paths)) for status in ("filled", "new")] == [
        1,
        0,
    ]


def test_each_fill_of_an_order_is_a_trade_of_its_own():
    order = {"id": "o1", "user_id": "u1", "symbol": "F", "side": "buy"}
    order["fills"] = [{"at": AT, "quantity": 1}, {"at": AT, "quantity": 2}]
    fills = events("trades", order, {"each": "fills"})
    assert [(fill.symbol, fill.quantity) for fill in fills] == [("F", 1), ("F", 2)]
    assert fills[0].id != fills[1].id
    assert len(events("trades", [TRADE, TRADE])) == 2


def test_positions_in_another_shape():
    record = {"acct": 7, "at": AT, "book": [{"s": "700", "q": "1,000", "venue": "SEHK"}]}
    paths = {"user_id": "acct", "positions": "= book[].{symbol: s, quantity: q, exchange: venue}"}
    (holding,) = events("positions", record, paths)[0].positions
    assert (holding.symbol, holding.quantity) == ("0700.HK", "1000")


@pytest.mark.parametrize(
    ("path", "cause"),
    [("a || b", 'starts with "="'), ("= a ||", "not a JMESPath"), ("= upper(a)", "no function")],
)
def test_a_wrong_expression_is_named_at_start(path, cause):
    with pytest.raises(ValueError, match=rf"news\.title: .*{cause}"):
        EventSettings(news={"title": path})


def test_a_failed_expression_does_not_quote_the_record():
    with pytest.raises(InputError, match="another type") as error:
        events("news", STORY | {"a": "SECRET"}, {"title": "= abs(a)"})
    assert "SECRET" not in str(error.value)


@pytest.mark.parametrize(
    ("word", "side"),
    [
        ("Limit buy", "buy"),
        ("YOU BOUGHT PROSHARES SHORT QQQ", "buy"),
        ("Reinvest Shares", "buy"),
        ("证券卖出", "sell"),
        ("SELL_SHORT", "short"),
        ("Buy to Close", "cover"),
        ("DIVIDEND RECEIVED BEST BUY CO", None),
        ("Interest on cash", None),
        ("Gift", None),
    ],
)
def test_a_statements_words(word, side):
    trades = events("trades", TRADE | {"side": word}, sides={"gift": "skip"})
    assert [trade.side for trade in trades] == [side] * bool(side)


@pytest.mark.parametrize("word", ["Cancel Buy", "Stock Split", "Transfer in"])
def test_what_may_change_a_position_is_never_skipped_unasked(word):
    with pytest.raises(InputError, match="side"):
        events("trades", TRADE | {"side": word})


def test_a_mapping_has_the_last_word_over_conventions():
    deleted, paths = STORY | {"action": "Removed"}, {"url": "link"}
    assert isinstance(events("news", deleted, paths)[0], Retraction)
    assert isinstance(events("news", deleted, paths | {"retracted": ""})[0], News)
    trade = TRADE | {"symbol": "ALV", "Exchange": "XETRA"}
    assert [events("trades", trade, {"exchange": path})[0].symbol for path in ("Exchange", "")] == [
        "ALV.DE",
        "ALV",
    ]


@pytest.mark.parametrize(
    ("changes", "field", "value"),
    [
        (b'"tickers": [600519.0, NaN, 1.5, true, {"symbol": "F"}]', "tickers", ("600519.SH", "F")),
        (b'"tickers": "700 HK, AAPL UW Equity"', "tickers", ("0700.HK", "AAPL")),
        (b'"retracted": "false"', "title", "Title"),
        (b'"body": "Up \\ud83d\\ude80 and \\ud83d"', "body", "Up 🚀 and \ufffd"),
        ('"title": null, "body": "【茅台上调出厂价】财联社电。"'.encode(), "title", "茅台上调出厂价"),
        (b'"title": "", "body": "<p>Acme Inc. Wins orders. More.</p>"', "title", "Acme Inc. Wins orders"),
    ],
)
def test_a_story_is_not_lost_for_a_flaw(changes, field, value):
    (story,) = events("news", json.dumps(STORY).encode()[:-1] + b", " + changes + b"}")
    assert getattr(story, field) == value


@pytest.mark.parametrize("flag", ["true", "TRUE", 1, "Y"])
def test_retracted_as_text(flag):
    assert events("news", {"id": 1, "retracted": flag}) == [Retraction("1", AT + 9)]


def change(op, row, *columns):
    rows = {"before": row, "after": None} if op == "d" else {"before": None, "after": row}
    schema = {"fields": [{"field": name, "fields": list(columns)} for name in rows]}
    return {"schema": schema, "payload": rows | {"op": op, "source": {"db": "oms"}}}


DECIMAL = {"field": "quantity", "name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": "2"}}
LOCAL_TIME = {"field": "at", "name": "io.debezium.time.MicroTimestamp"}


@pytest.mark.parametrize("prefix", [None, "payload.after."])
def test_a_change_events_decimals_and_times(prefix):
    row = TRADE | {"side": "sell", "quantity": "2L4=", "at": int(AT + 8 * 3600) * 10**6}
    paths = prefix and {name: prefix + name for name in row}
    (trade,) = events("trades", change("c", row, DECIMAL, LOCAL_TIME), paths, time_zone="Asia/Shanghai")
    assert (trade.quantity, trade.at) == (100.5, AT)


def test_a_change_event_without_its_schema():
    row = TRADE | {"quantity": {"scale": 1, "value": "A+0="}}
    assert events("trades", change("r", row)["payload"])[0].quantity == 100.5
    with pytest.raises(InputError, match=r"decimal\.handling\.mode"):
        events("trades", change("c", TRADE | {"quantity": "J0I="})["payload"])


def test_an_update_of_a_trade_with_no_id_is_not_another_trade():
    row = {name: value for name, value in TRADE.items() if name != "id"} | {"status": "filled"}
    assert events("trades", change("u", row)) == []
    for was, count in (("pending", 1), ("filled", 0)):
        update = {"op": "u", "before": row | {"status": was}, "after": row}
        assert len(events("trades", update, {"where": "= status == 'filled'"})) == count


def test_a_deleted_row_retracts_a_story_and_is_no_trade():
    for paths in ({}, {"id": "payload.after.id"}):
        assert events("news", change("d", {"id": 5}), paths) == [Retraction("5", AT + 9)]
    assert events("trades", change("d", TRADE)) == events("trades", change("t", None)) == []


@pytest.mark.parametrize(
    ("topic", "record", "kept"), [("trades", TRADE, []), ("news", STORY, [Retraction("n1", AT + 9)])]
)
def test_a_flattened_delete(topic, record, kept):
    assert events(topic, record | {"__deleted": "true"}) == kept


WHEN = "2026-03-02T14:30:00Z"
BENZINGA = {"id": 1, "created": "Mon, 02 Mar 2026 10:30:00 -0400", "title": "A &amp; B", "teaser": "Body"}
BENZINGA_STREAM = {
    "id": 1,
    "created_at": WHEN,
    "title": "A & B",
    "body": "Body",
    "securities": [{"symbol": "F"}],
}
PAGES = [
    ("benzinga", [BENZINGA | {"body": "", "stocks": [{"name": "F"}]}]),
    ("benzinga", {"kind": "News/v1", "data": {"action": "Created", "id": 99, "content": BENZINGA_STREAM}}),
    ("finnhub", [{"id": 1, "datetime": int(AT), "headline": "A & B", "summary": "Body", "related": "F"}]),
    (
        "polygon",
        {
            "results": [
                {
                    "id": "1",
                    "published_utc": WHEN,
                    "title": "A & B",
                    "description": "Body",
                    "tickers": ["F"],
                    "publisher": {"name": "P"},
                }
            ],
            "status": "OK",
        },
    ),
    (
        "alpaca",
        {
            "news": [
                {
                    "id": 1,
                    "created_at": WHEN,
                    "headline": "A &amp; B",
                    "content": "",
                    "summary": "Body",
                    "symbols": ["F"],
                }
            ]
        },
    ),
    (
        "alphavantage",
        {
            "feed": [
                {
                    "url": "1",
                    "time_published": "20260302T143000",
                    "title": "A & B",
                    "summary": "Body",
                    "ticker_sentiment": [{"ticker": "F"}],
                }
            ]
        },
    ),
    (
        "cls",
        {
            "data": {
                "roll_data": [
                    {
                        "id": 1,
                        "ctime": int(AT),
                        "title": "A & B",
                        "content": "Body",
                        "is_ad": 0,
                        "stock_list": [{"StockID": "F"}],
                    },
                    {"is_ad": 1},
                ]
            }
        },
    ),
]


@pytest.mark.parametrize(("preset", "page"), PAGES)
def test_each_vendors_page(preset, page):
    (story,) = events("news", page, {"preset": preset}, time_zone="Asia/Shanghai")
    assert (story.id, story.published_at, story.title, story.body, story.tickers) == (
        "1",
        AT,
        "A & B",
        "Body",
        ("F",),
    )


def test_benzinga_retracts_by_the_storys_id():
    record = {"data": {"action": "Removed", "id": 99, "content": BENZINGA_STREAM}}
    assert events("news", record, {"preset": "benzinga"}) == [Retraction("1", AT + 9)]
    removed = {"removed": [{"id": 1, "updated": WHEN}]}
    assert events("news", removed, {"preset": "benzinga"}) == [Retraction("1", AT)]


def test_of_a_segment_batch_only_users_opening_stories_count():
    track = {
        "type": "track",
        "userId": "u",
        "anonymousId": "a",
        "timestamp": WHEN,
        "properties": {"articleId": 1},
    }
    batch = [track | {"event": name, "messageId": name} for name in ("Article Viewed", "Article Shown")]
    batch += [track | {"event": "Article Opened", "userId": None}, {"type": "identify", "userId": "u"}]
    assert [click.id for click in events("clicks", {"batch": batch}, {"preset": "segment"})] == [
        "Article Viewed"
    ]
