import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.errors import InputError
from models.events.decode import Decoder
from models.events.kinds import KIND_NAMED
from models.events.records import MAX_RECORD_BYTES
from models.events.settings import EventSettings
from models.events.types import Click, Control, News, Retraction, Trade

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)
NOW = 1_772_415_000.0  # 2026-03-02T09:30:00+08:00
RECEIVED = NOW - 1
GOOD = {
    "news": {"id": "n1", "published_at": NOW, "title": "Title"},
    "trade": {"user_id": "u1", "symbol": "AAPL", "side": "buy", "at": NOW},
    "snapshot": {"user_id": "u1", "at": NOW, "positions": [{"symbol": "AAPL", "quantity": 1}]},
    "click": {"user_id": "u1", "article_id": "n1", "at": NOW},
    "control": {"action": "erase", "user_id": "u1"},
}


def decode(kind, value, received=RECEIVED, **options):
    decoder = Decoder(EventSettings(**options), clock=lambda: NOW)
    record = value if isinstance(value, bytes) else json.dumps(value).encode()
    (event,) = decoder.of(KIND_NAMED[TOPICS[kind]])(record, "place", received)
    return event


def changed(kind, **fields):
    return decode(kind, GOOD[kind] | fields)


def test_a_story_with_every_field():
    fields = {"body": "正文", "url": "u", "source": "s", "updated_at": NOW + 5, "unknown": [{}]}
    story = changed("news", id=7, tickers=["sh600519", 600519, "$aapl", "?", None], **fields)
    assert story == News("7", NOW, "Title", "正文", ("600519.SH", "AAPL"), "u", "s", NOW + 5)


def test_null_is_the_same_as_absent():
    nulls = dict.fromkeys(["body", "tickers", "url", "source", "updated_at", "retracted"])
    assert (
        changed("news", **nulls)
        == changed("news")
        == News("n1", NOW, "Title", updated_at=RECEIVED, undated=True)
    )


@pytest.mark.parametrize("text", ["AAPL,GE", "aapl ge", "$AAPL; $GE", "NASDAQ: AAPL | GE US Equity"])
def test_tickers_may_be_one_string(text):
    assert changed("news", tickers=text).tickers == ("AAPL", "GE")


def test_a_retraction_needs_only_its_id():
    assert decode("news", {"id": 1, "retracted": True, "published_at": "?"}) == Retraction("1", RECEIVED)


def test_an_event_without_an_id_is_known_by_its_place():
    assert changed("trade") == changed("trade", id="") == Trade("u1", "AAPL", "buy", NOW, "place")
    assert changed("click", id=0) == Click("u1", "n1", NOW, "0")


@pytest.mark.parametrize(
    ("given_as", "text"), [(7, "7"), (7.0, "7"), (-(2**70), str(-(2**70))), ("007", "007")]
)
def test_numeric_ids_become_exact_strings(given_as, text):
    assert changed("click", article_id=given_as).article_id == text


def test_trades_as_ledgers_write_them():
    trade = changed("trade", symbol=2594, side="SELL", quantity="-100.5")
    assert (trade.symbol, trade.side, trade.quantity) == ("002594.SZ", "sell", 100.5)


def test_controls():
    assert changed("control") == Control("erase", "u1", RECEIVED + 0.001, undated=True)
    assert changed("control", action="restrict", user_id=None, symbol="$tsla", at=5) == Control(
        "restrict", "TSLA", 5
    )


@pytest.mark.parametrize("received", [-0.001, NOW + 3600])
def test_an_impossible_kafka_timestamp_becomes_now(received):
    assert decode("control", GOOD["control"], received).at == NOW


def test_the_limits_are_exact():
    assert changed("click", at=NOW + 300).at == NOW + 300
    record = json.dumps(GOOD["click"]).encode().ljust(MAX_RECORD_BYTES)
    assert decode("click", record).user_id == "u1"
    with pytest.raises(InputError, match="512 KiB"):
        decode("click", record + b" ")


def test_a_byte_order_mark_is_skipped():
    assert decode("click", json.dumps(GOOD["click"]).encode("utf-8-sig")) == changed("click")


@pytest.mark.parametrize(
    ("kind", "fields", "cause"),
    [
        ("news", {"id": None}, "id: missing"),
        ("news", {"title": None}, "title: missing"),
        ("news", {"title": 5}, "title"),
        ("news", {"published_at": None}, "published_at: missing"),
        ("news", {"updated_at": NOW + 301}, "updated_at: over 5 minutes"),
        ("news", {"tickers": {"SECRET": 1}}, "tickers"),
        ("news", {"retracted": "SECRET"}, "retracted"),
        ("trade", {"user_id": ""}, "user_id: missing or empty"),
        ("trade", {"user_id": True}, "user_id"),
        ("trade", {"user_id": 1.5}, "whole"),
        ("trade", {"user_id": 1e18}, "exact"),
        ("trade", {"user_id": "SECRET" * 100}, "length <= 512"),
        ("trade", {"user_id": "SECRET\ud800 "}, "not valid JSON"),
        ("trade", {"symbol": "SECRET holding"}, "symbol: not a symbol"),
        ("trade", {"symbol": "SECRET" * 10}, "at most 40"),
        ("trade", {"side": "SECRET"}, r"\[events.sides\]"),
        ("trade", {"quantity": "SECRET"}, "quantity: not a number"),
        ("trade", {"quantity": "nan"}, "quantity: not a number"),
        ("trade", {"quantity": float("nan")}, "no NaN"),
        ("trade", {"quantity": -1}, "negative"),
        ("click", {"at": "SECRET"}, "at: not a time"),
        ("click", {"at": -5}, "before 1970"),
        ("click", {"at": 10**400}, "future"),
        ("click", {"at": "9999-12-31T23:59:59"}, "future"),
        ("control", {"action": "SECRET"}, "action: not one of"),
        ("control", {"action": "restrict"}, "symbol: missing"),
        ("control", {"user_id": None}, "user_id: missing"),
    ],
)
def test_errors_give_the_cause_and_never_the_value(kind, fields, cause):
    with pytest.raises(InputError, match=cause) as error:
        changed(kind, **fields)
    assert "SECRET" not in str(error.value)


GARBAGE = [b"", b"\xff\x00", b"null", b"[]", b"{", b'{"user_id":"\xff"}', b'{"x":' + b"[" * 100_000]


@pytest.mark.parametrize("value", GARBAGE, ids=lambda value: repr(value[:16]))
@pytest.mark.parametrize("mapping", [{}, {"at": "time"}])
def test_garbage_is_refused(value, mapping):
    with pytest.raises(InputError):
        decode("click", value, clicks=mapping)


def test_a_mapping_reaches_into_objects_and_lists():
    paths = {"id": "meta.guid", "title": "headlines.0", "tickers": "instruments.ric", "url": "link.href"}
    record = {
        "meta": {"guid": 9},
        "headlines": ["First", "Second"],
        "instruments": [{"ric": "AAPL.O"}, {}, {"ric": "0700.HK"}],
        "link.href": "u",
        "published_at": NOW,
    }
    expected = News(
        "9", NOW, "First", tickers=("AAPL", "0700.HK"), url="u", updated_at=RECEIVED, undated=True
    )
    assert decode("news", record, news=paths) == expected


def test_other_words_for_buy_and_sell():
    options = {"trades": {"side": "order.bs"}, "sides": {"B": "buy", "2": "sell", "卖出": "sell"}}
    sides = [
        decode("trade", GOOD["trade"] | {"order": {"bs": word}}, **options).side for word in ("b", 2, "卖出")
    ]
    assert sides == ["buy", "sell", "sell"]
    with pytest.raises(InputError, match=r"side: .* `order\.bs`"):
        decode("trade", GOOD["trade"], **options)


def test_a_wire_with_no_ids_and_no_time_zone():
    def story(title):
        record = {"id": "not an id", "ctime": "2026-03-02 09:30:00", "title": title}
        return decode("news", record, time_zone="Asia/Shanghai", news={"id": "", "published_at": "ctime"})

    assert story("A").published_at == NOW
    assert story("A").id == story("A").id != story("B").id


@pytest.mark.parametrize(
    "options", [{"time_zone": "Mars/Olympus"}, {"news": {"headline": "x"}}, {"sides": {"B": "purchase"}}]
)
def test_a_wrong_setting_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        EventSettings(**options)


scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=12)
values = scalars | st.lists(scalars, max_size=2) | st.dictionaries(st.just("k"), scalars)
TOPICS = {kind.decoder: name for name, kind in KIND_NAMED.items()}
FIELDS = {name: kind.fields for name, kind in KIND_NAMED.items()}


@seeded
@given(st.sampled_from(list(GOOD)), st.data())
def test_any_field_values_decode_or_fail_alike_with_and_without_a_mapping(kind, data):
    topic = TOPICS[kind]
    record = GOOD[kind] | data.draw(st.dictionaries(st.sampled_from(FIELDS[topic]), values, max_size=2))

    def outcome(record, **options):
        try:
            return decode(kind, record, **options)
        except InputError:
            return "refused"

    assert outcome(record) == outcome({"in": record}, **{topic: {f: f"in.{f}" for f in FIELDS[topic]}})
