"""The console in headless Chromium, served by the worker's own HTTP code."""

import asyncio
import threading
import time

import pytest
from playwright.sync_api import expect, sync_playwright

from batch.training.nightly import NightlyJob
from batch.training.recipe import Recipe
from models.events.files import Events
from models.events.types import News, Rule, Trade
from models.graph.master import Master, Relation, Security
from models.news.linking.settings import LinkingSettings
from models.registry.manifest import Manifest
from streams.http.server import serve
from streams.runtime import metrics
from tests.harness import http_get
from tickerfeed.demo.in_process import InProcess
from tickerfeed.settings import Settings
from tickerfeed.stack.server import free_port

TOKEN = "open-sesame"
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
USER = "a/b #1 & 用户"
MASTER = Master(
    [
        Security("NVDA", "Nvidia", industry=("Semiconductors",)),
        Security("TSM", "TSMC", industry=("Foundries",)),
        Security("600519.SH", "贵州茅台", industry=("白酒",)),
        Security("XSS", MARKUP),
    ],
    [Relation("stock:TSM", "supplies", "stock:NVDA")],
)
TITLES = {
    "supplier": "TSMC opens a new plant",
    "chinese": "🚀🚀贵州茅台提价",
    "markup": f"Nvidia {MARKUP}",
    "withdrawn": "A rumour that proved false",
}
QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    settings, now = Settings(home=tmp_path_factory.mktemp("home")), time.time()
    recipe = Recipe(LinkingSettings(tagger=False), settings.embedding, settings.feed, settings.neural)
    NightlyJob(settings.home, recipe, settings.batch, MASTER, Events()).run()
    source = InProcess(settings)
    source.registry.refuse(Manifest(reason="refused: worse", scores={"candidate": 0.25, "live": 0.5}))
    source.engine.controls.add(Rule("retract", "withdrawn", now))
    source.send([News(id_, now - 3600, title) for id_, title in TITLES.items()])
    source.send([Trade(USER, symbol, "buy", now, symbol) for symbol in ("NVDA", "XSS")])
    return source


@pytest.fixture(scope="module")
def address(source):
    address, loop = f"127.0.0.1:{free_port()}", asyncio.new_event_loop()
    runner = loop.run_until_complete(serve(source, address, TOKEN))
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    yield address
    asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


@pytest.fixture(scope="module")
def browser(program, address):
    expect.set_options(timeout=60_000)
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET_CHROMIUM)


@pytest.fixture
def page(browser, address):
    """Unlocked, with the user looked up. Any script error or request to another host fails the test."""
    page, errors, requests = browser.new_page(), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.append((request.method, request.url.split("/")[2])))
    page.goto(f"http://{address}/")
    enter(page, "Token", TOKEN)
    enter(page, "User id", USER)
    yield page
    page.close()
    assert not errors and set(requests) == {("GET", address)}


def enter(page, label, text):
    page.get_by_label(label).fill(text)
    page.get_by_label(label).press("Enter")


def story(page, name):
    return page.locator("#stories li", has_text=TITLES[name])


@pytest.mark.parametrize("view", ["status", "stories", "user?id=x", "why?user=x&story=y", "models"])
def test_all_data_is_behind_the_token(address, view):
    assert [http_get(address, f"/v1/console/{view}", token)[0] for token in (None, TOKEN)] == [401, 200]


def test_a_wrong_token_shows_nothing(browser, address):
    with browser.new_page() as page:
        page.goto(f"http://{address}/console")
        enter(page, "Token", "wrong")
        expect(page.get_by_role("status")).to_have_text("Wrong token")
        expect(page.locator("main")).to_be_hidden()


def test_stories_are_marked_searched_and_stay_text(page):
    expect(story(page, "chinese").locator("mark.stock")).to_have_text("贵州茅台")
    expect(story(page, "markup").locator("h3")).to_have_text(TITLES["markup"])
    expect(page.locator("#feed")).to_contain_text(TITLES["markup"])
    expect(page.locator("#profile")).to_contain_text(MARKUP)
    expect(page.locator("main img, main b")).to_have_count(0)
    enter(page, "Search stories", "茅台")
    expect(page.locator("#stories h3")).to_have_text([TITLES["chinese"]])


def test_a_users_feed_its_path_and_what_is_missing_from_it(page):
    page.locator("#feed button", has_text=TITLES["supplier"]).click()
    expect(page.locator("#path .name")).to_have_text([USER, "Nvidia", "TSMC", "This story"])
    expect(page.locator("#path .edge")).to_have_text(["interest", "supplies", "mentions"])
    story(page, "withdrawn").get_by_role("button", name="Why not shown?").click()
    expect(story(page, "withdrawn")).to_contain_text("It was retracted.")
    enter(page, "User id", "nobody")
    expect(page.locator("#profile")).to_contain_text("No profile")


def test_models_and_the_pulse(page):
    expect(page.locator("#models .badge")).to_have_text(["refused", "live"])
    expect(page.locator("#models .chip")).to_have_text(["candidate0.25", "live0.5"])
    metrics.EVENT_TO_FEED.observe([0.02] * 90 + [0.4] * 10)
    expect(page.locator(".tile", has_text="Event to feed")).to_contain_text("≤ 25 ms99% ≤ 500 ms")
