"""One headless Chromium, and one backend with a small market, behind the worker's own HTTP code."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.streams.http.console.market import TOKEN, ServedMarket, address_of, enter

QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
]


@pytest.fixture(scope="module")
def market(tmp_path_factory):
    market = ServedMarket(tmp_path_factory.mktemp("home"))
    yield market
    market.close()


@pytest.fixture(scope="module")
def browser(program, market):
    """After the market is set up, since Playwright keeps an event loop running in this thread."""
    expect.set_options(timeout=60_000)
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET_CHROMIUM)


@pytest.fixture(scope="module")
def context(browser):
    return browser.new_context(timezone_id="UTC", viewport={"width": 1400, "height": 900})


@pytest.fixture
def visit(context, market):
    """visit(user="ann") gives an unlocked page. A script error or a request to elsewhere fails the test."""
    page, errors, requests, roots = context.new_page(), [], [], set()
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.append((request.method, request.url)))

    def visit(root=market.root, **chosen):
        page.goto(root + address_of(**chosen))
        if root not in roots:
            enter(page, "Token", TOKEN)
            roots.add(root)
        return page

    yield visit
    page.close()
    assert not errors
    assert all(method == "GET" and url.startswith(tuple(roots)) for method, url in requests)
