"""Customers of each kind, through `train` and `replay`: their feeds and their alerts."""

import json
from collections import defaultdict
from datetime import UTC, datetime
from itertools import product
from types import SimpleNamespace

import pytest

from tests.harness import Site

NOW = datetime(2026, 3, 2, 15, tzinfo=UTC).timestamp()
MANY = ["Q" + "".join(letters) for letters in product("BCDF", "GHJK", "LMNP")][:60]
SECURITIES = [
    ("AAPL", "Apple", "Technology Hardware"),
    ("MSFT", "Microsoft", "Software"),
    ("DELL", "Dell Technologies", "Technology Hardware"),
    ("TSLA", "Tesla", "Automobiles"),
    ("F", "Ford Motor", "Automobiles"),
    ("XOM", "Exxon Mobil", "Integrated Oil & Gas"),
    ("NKE", "Nike", "Footwear"),
    ("BRK.B", "Berkshire Hathaway", "Insurance"),
    ("BABA", "Alibaba Group", "Retail"),
    ("9988.HK", "Alibaba Group", "Retail"),
    *((symbol, f"{symbol.title()} Industries", f"Sector {n % 12}") for n, symbol in enumerate(MANY)),
]
PRICES = {"NKE": 10, "BRK.B": 900}
POSITIONS = {
    "etf": {"XLK": 100},
    "mostly-apple": {"AAPL": 5000, "MSFT": 1},
    "mostly-microsoft": {"AAPL": 1, "MSFT": 5000},
    "priced": {"NKE": 20, "BRK.B": 19},
    "wide": dict.fromkeys(MANY, 1) | dict.fromkeys(MANY[30:33], 4000),
    "short": {"TSLA": -50},
    "calls": {"TSLA  260320C00150000": 2},
    "puts": {"BRKB260320P00400000": 1},
    "tesla-calls": {"TSLA260320C00150000": 500, "AAPL260320C00150000": 1},
    "apple-calls": {"TSLA260320C00150000": 1, "AAPL260320C00150000": 500},
    "etf-short": {"XLK": -100},
    "etf-puts": {"XLK260320P00200000": 1},
    "expired": {"TSLA260220C00150000": 2},
    "adr": {"BABA": 10},
    "oil": {"XOM": 10},
    "twelfth": {"F": 10},
}
NEWS = [  # Minutes ago, and the story.
    *(
        (170 - n, symbol, f"${symbol} beats quarterly earnings estimates")
        for n, symbol in enumerate(MANY[30:33])
    ),
    (160, "warning", "Apple issues profit warning, cuts revenue forecast"),
    (159, "microsoft", "Microsoft issues profit warning, cuts revenue forecast"),
    (150, "takeover", "Tesla agrees to be acquired in $900 billion takeover"),
    (140, "oil", "Oil prices jump 12% after supply disruption"),
    (130, "berkshire", "Berkshire Hathaway files for bankruptcy protection"),
    (129, "nike", "Nike files for bankruptcy protection"),
    (125, "nike-guidance", "Nike names a new chief financial officer"),
    (10, "roundup", f"Regulator fines {', '.join(f'${symbol}' for symbol in MANY[40:51])} and $F"),
    *(
        (100 - n, symbol, f"${symbol} beats quarterly earnings estimates")
        for n, symbol in enumerate(MANY)
        if symbol not in MANY[30:33]
    ),
    (20, "dell", "Dell Technologies files for bankruptcy protection"),
]


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exposure")
    site = Site(folder, "127.0.0.1:1", "redis://127.0.0.1:1")  # No server is needed.
    tables = {
        "securities": ["symbol,name,industry", *map(",".join, SECURITIES)],
        "funds": ["fund,symbol,weight", "XLK,AAPL,0.13", "XLK,MSFT,0.12", "XLK,DELL,0.004"],
        "prices": ["date,symbol,close", *(f"2026-02-27,{each},{close}" for each, close in PRICES.items())],
    }
    for name, lines in tables.items():
        (folder / f"{name}.csv").write_text("\n".join(lines))
    site.run("train", *(part for name in tables for part in (f"--{name}", f"{name}.csv")))

    start = NOW - 30 * 86400
    snapshots = {
        user: [{"symbol": symbol, "quantity": quantity} for symbol, quantity in held.items()]
        for user, held in POSITIONS.items()
    }
    snapshots["valued"] = [
        {"symbol": "NKE", "quantity": 20, "value": 90_000},
        {"symbol": "BRK.B", "quantity": 19, "value": 50},
    ]
    watches = [
        ("watcher", "watch", start),
        ("unwatched", "watch", start),
        ("unwatched", "unwatch", start + 1),
    ]
    events = {
        "positions": [{"user_id": user, "at": start, "positions": held} for user, held in snapshots.items()],
        "trades": [{"user_id": user, "symbol": "NKE", "side": side, "at": at} for user, side, at in watches],
        "news": [
            {
                "id": "alibaba",
                "title": "Group files for bankruptcy",
                "tickers": ["9988.HK"],
                "published_at": NOW - 9000,
            },
            *({"id": id_, "title": title, "published_at": NOW - 60 * ago} for ago, id_, title in NEWS),
        ],
        "clicks": [
            {"user_id": user, "article_id": "elsewhere", "at": NOW} for user in [*snapshots, "watcher"]
        ],
    }
    (folder / "day").mkdir()
    for name, records in events.items():
        (folder / "day" / f"{name}.jsonl").write_text("\n".join(map(json.dumps, records)))
    feeds = map(json.loads, site.run("replay", "day", "--alerts", "alerts.jsonl").stdout.splitlines())
    alerts = defaultdict(dict)
    for alert in map(json.loads, (folder / "alerts.jsonl").read_text().splitlines()):
        alerts[alert["user_id"]][alert["article_id"]] = alert["reason"]
    return SimpleNamespace(
        feeds={
            feed["user_id"]: {item["article_id"]: item["reason"] for item in feed["items"]} for feed in feeds
        },
        alerts=alerts,
    )


def test_a_funds_holder_hears_of_its_large_constituents(day):
    assert set(list(day.feeds["etf"])[:2]) == set(day.alerts["etf"]) == {"warning", "microsoft"}
    assert day.feeds["etf"]["warning"] == day.alerts["etf"]["warning"]
    assert day.feeds["etf"]["warning"]["text"] == "You hold XLK; Apple is 13% of it"
    assert day.feeds["etf"]["warning"]["path"] == ["stock:XLK", "stock:AAPL"]


def test_a_short_or_an_option_on_a_fund_is_looked_through_too(day):
    assert day.alerts["etf-short"]["warning"]["text"] == "You are short XLK; Apple is 13% of it"
    assert day.alerts["etf-puts"]["warning"]["text"] == "You have options on XLK; Apple is 13% of it"


@pytest.mark.parametrize(
    ("user", "large", "small"),
    [
        ("mostly-apple", "warning", "microsoft"),
        ("mostly-microsoft", "microsoft", "warning"),
        ("tesla-calls", "takeover", "warning"),
        ("apple-calls", "warning", "takeover"),
        ("priced", "berkshire", "nike"),
        ("valued", "nike", "berkshire"),
    ],
)
def test_the_large_position_comes_first_by_value_else_by_price_else_by_quantity(day, user, large, small):
    assert next(iter(day.feeds[user])) == large
    assert small in day.feeds[user]


def test_of_sixty_stocks_the_three_largest_lead_and_alone_bring_alerts(day):
    assert set(list(day.feeds["wide"])[:3]) == set(day.alerts["wide"]) == set(MANY[30:33])


def test_a_short_seller_is_told_so_and_alerted(day):
    assert (
        day.feeds["short"]["takeover"]["text"]
        == day.alerts["short"]["takeover"]["text"]
        == "You are short Tesla"
    )


def test_a_watchlist_brings_breaking_alerts_until_it_is_unwatched(day):
    assert (list(day.alerts["watcher"]), list(day.alerts["unwatched"])) == (["nike"], [])


def test_an_option_brings_its_underlyings_news_until_it_expires(day):
    assert next(iter(day.feeds["calls"].items()))[0] == "takeover"
    assert day.alerts["calls"]["takeover"]["text"] == "You have options on Tesla"
    assert list(day.alerts["puts"]) == ["berkshire"]
    assert not day.alerts["expired"]
    assert not any(reason["path"] for reason in day.feeds["expired"].values())


def test_either_listing_of_a_company_brings_its_news(day):
    assert day.feeds["adr"]["alibaba"]["text"].startswith("You hold Alibaba Group")


def test_an_oil_producers_holder_gets_the_story_on_oil_with_its_path(day):
    assert next(iter(day.feeds["oil"].items())) == (
        "oil",
        {
            "kind": "topic",
            "text": "You hold Exxon Mobil; this is about the price of oil, which moves Integrated Oil & Gas",
            "path": ["stock:XOM", "industry:Integrated Oil & Gas", "topic:oil"],
        },
    )


def test_a_holding_is_matched_however_many_stocks_a_story_names_before_it(day):
    assert day.feeds["twelfth"]["roundup"]["text"].startswith("You hold Ford Motor")
