"""The console in headless Chromium, as a support agent or an editor uses it."""

import re
import signal
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest
from msgspec import json
from playwright.sync_api import expect

from batch.experiments.report import ExperimentReport, VariantReport
from models.events.types import Click, News, Rule, Trade
from models.experiments.statistics import RateEstimate
from models.registry.registry import Registry
from streams.http.console.views import VIEWS
from streams.runtime import metrics
from tests.harness import http_get
from tests.streams.desk import Desk
from tests.streams.http.app import distinct_words
from tests.streams.http.console.market import (
    APPLE_STORIES,
    LONG_BODY,
    MARKUP,
    TITLES,
    TOKEN,
    USER,
    enter,
    quiet_now,
)
from tickerfeed.audit_trail import audit_archive
from tickerfeed.stack.redis import RedisServer
from tickerfeed.stack.server import free_port

BREAKING = "Boeing halts production and cuts its full-year forecast"


def story(page, name):
    return page.locator("#stories li", has_text=TITLES[name])


def value_of(page, term):
    return page.locator(f'dt:text-is("{term}") + dd')


@pytest.mark.parametrize("view", VIEWS)
def test_all_data_is_behind_the_token(market, view):
    path = f"/v1/console/{view}?id=supplier&story=supplier&symbol=TSM&user=x"
    assert [http_get(market.address, path, token)[0] for token in (None, TOKEN)] == [401, 200]


def test_a_wrong_token_shows_nothing(context, market):
    with context.new_page() as page:
        page.goto(f"{market.root}console")
        enter(page, "Token", "wrong")
        expect(page.get_by_role("status")).to_have_text("Wrong token")
        expect(page.locator("main")).to_be_hidden()


def test_entities_are_marked_and_text_stays_text(visit):
    page = visit(user=USER)
    expect(story(page, "chinese").locator("mark.stock")).to_have_text("贵州茅台")
    expect(story(page, "fund").locator("mark.fund")).to_have_text("CHPS")
    expect(story(page, "markup").locator("h3")).to_have_text(TITLES["markup"])
    expect(page.locator("#feed")).to_contain_text(TITLES["markup"])
    expect(page.locator("#profile")).to_contain_text(MARKUP)
    story(page, "markup").locator("h3 a").click()
    expect(page.locator("#story h3")).to_have_text(TITLES["markup"])
    expect(page.locator("main img, main b")).to_have_count(0)
    colours = page.locator(".legend mark").evaluate_all(
        "all => all.map((one) => getComputedStyle(one).color)"
    )
    assert len(set(colours)) == len(colours) == 6


def test_search_by_symbol_words_or_id_with_paging(visit):
    page = visit()
    found = {"600519": "chinese", "plant TSMC": "supplier", "pangolin": "supplier", "withdrawn": "withdrawn"}
    for text, name in found.items():
        enter(page, "Search stories", text)
        expect(page.locator("#stories h3")).to_have_text([TITLES[name]])
    titles = [f"Apple {distinct_words(n + 1)}" for n in range(APPLE_STORIES)]
    enter(page, "Search stories", "AAPL")
    expect(page.locator("#stories h3")).to_have_text(titles[:30])
    page.get_by_role("link", name="Next").click()
    expect(page.locator("#stories h3")).to_have_text(titles[30:])
    expect(page.locator("#stories .pager")).to_have_text("31–35 of 35Previous")


def test_why_not_shown_names_the_cause_and_keeps_it_true(visit, market):
    market.buy("bob", "AAPL")
    page = visit(user="bob", q="apple34")
    page.get_by_role("link", name="Why not shown?").click()
    answer = value_of(page, "Why not shown?")
    expect(answer).to_contain_text("outranked by newer stories on AAPL: apple0")
    market.control("opt_out", user_id="bob")
    expect(answer).to_contain_text("The user has opted out")
    market.send(Rule("restrict", "AAPL", time.time()))
    try:
        expect(answer).to_have_text("It is linked to a restricted symbol: AAPL.")
    finally:
        market.send(Rule("restrict", "AAPL", time.time(), active=False))
    expect(value_of(visit(user="bob", story="withdrawn"), "Why not shown?")).to_have_text("It was retracted.")


def test_a_users_alerts_and_why_others_got_none(visit, market):
    for user in ("told", "capped", "asleep", "muter"):
        market.buy(user, "BA")
    market.control("preferences", user_id="capped", alerts="all", daily_cap=1)
    market.control("preferences", user_id="asleep", quiet_hours=quiet_now(), time_zone="UTC")
    market.control("mute", user_id="muter", symbol="BA")
    market.publish("halt", BREAKING, source="wire")
    market.publish("copy", BREAKING, source="paper")
    market.publish("trivia", "Boeing to attend a conference")
    market.send(News("late", time.time() - 3600, "Boeing files for bankruptcy", updated_at=time.time()))
    causes = {
        ("told", "halt"): "An alert was sent.",
        ("told", "copy"): "the same thread, by halt",
        ("told", "trivia"): 'Their level, "important", needs 0.5',
        ("told", "late"): "This version came 60 minutes after publication",
        ("capped", "trivia"): "their daily cap of 1.",
        ("asleep", "halt"): f"their quiet hours, {quiet_now()} in UTC.",
        ("muter", "halt"): "They muted the stock BA.",
        ("ann", "halt"): "It is about BA, which they neither held nor watched",
    }
    for (user, id_), cause in causes.items():
        expect(value_of(visit(user=user, story=id_), "Why no alert?")).to_contain_text(cause)

    page = visit(user="told", story="halt")
    page.get_by_role("link", name="Alerts").click()
    expect(page.locator("#alerts .title")).to_have_text([BREAKING])
    expect(value_of(page, "Alerted")).to_have_text("2 users:cappedtold")
    expect(value_of(page, "Thread")).to_contain_text("halt, with 1 other article")
    market.send(Rule("retract", "halt", time.time()))
    expect(page.locator("#alerts")).to_contain_text("recalled: retracted")


def test_why_they_got_it_last_tuesday_though_they_have_since_read_it(visit, market):
    feed = market.call(market.backend.feed_after, Trade("cy", "NVDA", "buy", time.time(), "1", 5))
    then = time.time() - 6 * 86400
    market.backend.reports.record("recommendations", "cy", json.encode(feed), then)
    market.call(market.backend.feed_after, Click("cy", "supplier", time.time(), "2"))
    page = visit(user="cy", story="supplier")
    expect(value_of(page, "Why not shown?")).to_have_text("The user has read it.")
    page.get_by_role("link", name="When and why they got it").click()
    expect(page.locator("#trail .title")).to_have_text([TITLES["supplier"]] * 2)
    page.get_by_label("Day").fill(day := f"{datetime.fromtimestamp(then, UTC):%Y-%m-%d}")
    page.get_by_role("button", name="Show").click()
    expect(page.locator("#trail .record")).to_have_text([re.compile(f"{day}.*model {feed.model}.*You hold")])
    page.locator("#trail .item").click()
    expect(page.locator("#trail .path .name").first).to_have_text("cy")
    expect(page.locator("#trail .path")).to_contain_text("Nvidia")
    kinds = [entry["kind"] for entry in market.backend.reports.trail("cy", 0, time.time())[0]]
    assert kinds == ["feed"] * 3  # Looking at a user serves them nothing.


def test_a_storys_page_has_its_whole_text_and_every_link(visit):
    page = visit()
    story(page, "supplier").locator("h3 a").click()
    expect(page.locator("#story .text")).to_have_text(LONG_BODY)
    for link in (
        "TSMC TSM.*subject provider's ticker",
        "Boeing BA.*in passing",
        "Nvidia NVDA.*provider's ticker",
        "ZZZZ.*not in the master provider's ticker",
    ):
        expect(page.locator("#story tr", has_text=re.compile(link))).to_have_count(1)
    expect(value_of(page, "Importance")).to_have_text(re.compile(r"0\.\d\d"))

    page.locator("#story").get_by_role("link", name="TSMC TSM").click()
    expect(value_of(page, "TSM supplies")).to_have_text("Nvidia NVDA")
    expect(page.locator("#stock .chip.fund")).to_have_text("Chip Basket ETF CHPS")
    expect(page.locator("#nearest")).to_contain_text("NVDA")


def test_the_address_holds_the_view(visit):
    page = visit(user="ann")
    fourth = page.locator("#feed .item").nth(3)
    title = fourth.locator(".title").inner_text()
    fourth.click()
    enter(page, "Search stories", "茅台")
    page.reload()
    expect(page.locator("#feed li:has(.path) .title")).to_have_text(title)
    expect(page.get_by_label("Search stories")).to_have_value("茅台")
    expect(page.locator("#stories h3")).to_have_text([TITLES["chinese"]])


def test_a_feed_items_path_and_an_unknown_user(visit, market):
    market.buy("dee", "TSM")
    page = visit(user="dee")
    page.locator("#feed .item", has_text=TITLES["markup"]).click()
    expect(page.locator("#feed .path .name")).to_have_text(["dee", "TSMC", "Nvidia", "This story"])
    expect(page.locator("#feed .edge")).to_have_text(["interest", "supplies", "mentions"])
    enter(page, "User id", "nobody")
    expect(page.locator("#profile")).to_contain_text("No profile")


def test_an_account_has_every_position_with_its_size_and_the_mutes_and_preferences(visit, market):
    symbols = [f"S{n:02}" for n in range(40)]
    market.buy("rich", *symbols)
    market.send(Trade("rich", "NVDA", "short", time.time(), "short", 2.5))
    market.control("mute", user_id="rich", symbol="AAPL")
    market.control("mute", user_id="rich", source="The Tabloid")
    market.control("preferences", user_id="rich", alerts="breaking", languages=["en", "zh"])
    page = visit(user="rich")
    page.get_by_role("link", name="and 35 more").click()
    expect(page.locator('#account [data-label="Size"]')).to_have_text(["2.5 short", *["100"] * 40])
    expect(value_of(page, "Muted stocks")).to_have_text("Apple AAPL")
    expect(value_of(page, "Muted sources")).to_have_text("The Tabloid")
    expect(value_of(page, "languages")).to_have_text("en, zh")


def test_the_keyboard_is_enough_and_focus_survives_new_stories(visit, market):
    page = visit()
    page.reload()
    expect(page.locator("#stories li").first).to_be_visible()
    page.keyboard.press("Tab")
    expect(page.get_by_label("User id")).to_be_focused()
    headline = story(page, "supplier").locator("h3 a")
    headline.focus()
    market.publish("newer", "A newer story")
    expect(page.locator("#stories")).to_contain_text("A newer story")
    expect(headline).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#story h3")).to_have_text(TITLES["supplier"])
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Back to the list")).to_be_focused()


def test_a_phone_shows_whole_headlines_in_readable_text(visit):
    page = visit(user=USER, item="supplier", story="supplier")
    page.set_viewport_size({"width": 390, "height": 800})
    for part in ("#feed .path", "#story table", "#models table"):
        expect(page.locator(part)).to_be_visible()
    problems = page.evaluate("""() => [...document.querySelectorAll("body *:not(svg *)")].filter((node) =>
        node.checkVisibility() && (
            parseFloat(getComputedStyle(node).fontSize) < 12
            || node.getBoundingClientRect().right > 390
            || node.scrollWidth > node.clientWidth + 1)
    ).map((node) => node.outerHTML.slice(0, 80))""")
    assert problems == []


def test_behind_a_path_prefix_a_newcomer_finds_the_users(visit, market):
    page = visit(market.behind_a_proxy("ops/news"))
    page.goto(page.url.partition("console")[0])
    page.locator("#examples").get_by_role("link", name="ann", exact=True).click()
    page.locator("#profile .chip", has_text="Apple").first.click()
    expect(page.locator("#nearest table")).to_be_visible()


def test_experiments_have_their_intervals(visit, market, monkeypatch):
    lifts = {
        "control": None,
        "new": RateEstimate(0.2, 0.1, 0.3),
        "close": RateEstimate(0.01, -0.1, 0.1),
        "tiny": RateEstimate(1.0),
    }
    variants = [
        VariantReport(name, 100, 1000, 50, RateEstimate(0.05, 0.04, 0.06), lift, None, None, None)
        for name, lift in lifts.items()
    ]
    report = ExperimentReport("ranker", "control", "app", variants, ["the split is off"])
    monkeypatch.setattr(market.backend.reports, "experiments", lambda: [report])
    page = visit()
    page.get_by_role("link", name="Show the reports").click()
    expect(page.locator('#experiments [data-label="Lift"]')).to_contain_text(
        ["+20.0% (+10.0% to +30.0%) better", "(-10.0% to +10.0%) could be chance", "too few clicks"]
    )
    expect(page.locator("#experiments")).to_contain_text("the split is off")


def test_models_and_the_pulse(visit):
    page = visit()
    expect(page.locator("#models .badge")).to_have_text(["refused", "live"])
    expect(page.locator("#models .chip")).to_have_text(["candidate 0.25", "live 0.5"])
    metrics.EVENT_TO_FEED.observe([0.02] * 90 + [0.4] * 10)
    expect(page.locator(".tile", has_text="Event to feed")).to_contain_text("≤ 25 ms99% ≤ 500 ms")


@pytest.fixture
def own_redis(tmp_path):
    """One that a test may freeze."""
    redis = RedisServer(tmp_path, free_port())
    redis.start()
    yield redis
    redis.process.kill()
    redis.process.wait()


def test_a_frozen_redis_or_worker_leaves_nothing_that_looks_current(visit, market, site, own_redis):
    Registry(site.home / "models").publish(market.backend.engine.model)
    site.configure('[experiments.ranker]\nfresh = { share = 1.0, ranker = "newest" }')
    audit_archive(site.settings).append([], {})
    worker = site.start("worker", TICKERFEED_REDIS=own_redis.url, TICKERFEED_TOKEN=TOKEN)
    with closing(Desk(site)) as desk:
        worker.ready()
        desk.news("n1", "Apple opens a shop")
        user = desk.buyer("AAPL")
        desk.feed(user, lambda feed: feed["items"])
    page = visit(f"http://{worker.http}/", story="n1", reports=1)
    expect(page.locator("#experiments h3")).to_have_text("ranker")
    expect(page.locator("#examples a")).to_have_text([user])
    value_of(page, "In a pushed feed").get_by_role("link", name=user).click()
    expect(page.locator("#trail .title").first).to_have_text("Apple opens a shop")
    expect(page.locator("#profile")).to_contain_text("variant ranker/freshHoldsApple AAPL")

    own_redis.process.send_signal(signal.SIGSTOP)
    enter(page, "User id", "another")
    expect(page.locator("#user h2")).to_have_text("another")
    assert "Apple" not in page.locator("#user").inner_text()
    expect(page.locator("#profile")).to_contain_text("waiting for redis")
    expect(page.locator(".tile p").first).to_contain_text("Stale since")
    own_redis.process.send_signal(signal.SIGCONT)
    expect(page.locator("#tiles")).not_to_contain_text("Stale")

    worker.send_signal(signal.SIGSTOP)
    expect(page.locator(".tile p").first).to_contain_text("Stale since", timeout=15_000)
    expect(page.get_by_role("status")).to_have_text("The worker does not answer")
