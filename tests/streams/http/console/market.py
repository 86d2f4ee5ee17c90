"""The stories and users that the console's tests look at."""

import asyncio
import threading
import time
from datetime import UTC, datetime
from urllib.parse import urlencode

from aiohttp import ClientSession, web

from batch.recipe import Recipe
from batch.training.nightly import NightlyJob
from models.events.files import Events
from models.events.types import News, Rule, Trade
from models.graph.funds import Fund
from models.graph.master import Master, Relation, Security
from models.news.linking.settings import LinkingSettings
from models.registry.manifest import Manifest
from streams.http.server import serve
from streams.serving.warmup import warmed
from tests.models.planted import control
from tests.streams.http.app import distinct_words
from tickerfeed.demo.in_process import InProcess
from tickerfeed.settings import Settings
from tickerfeed.stack.server import free_port

TOKEN = "open-sesame"
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
USER = "a/b #1 & 用户"
APPLE_STORIES = 35
MASTER = Master(
    [
        Security("NVDA", "Nvidia", industry=("Semiconductors",)),
        Security("TSM", "TSMC", industry=("Foundries",)),
        Security("AAPL", "Apple", industry=("Hardware",)),
        Security("BA", "Boeing", industry=("Aerospace",)),
        Security("600519.SH", "贵州茅台", industry=("白酒",)),
        Security("XSS", MARKUP),
    ],
    [Relation("stock:TSM", "supplies", "stock:NVDA")],
).with_funds([Fund("CHPS", "Chip Basket ETF", {"NVDA": 0.6, "TSM": 0.4})])
TITLES = {
    "supplier": "TSMC opens a new plant to make the chips that its largest customers have long asked for",
    "chinese": "🚀🚀贵州茅台提价",
    "markup": f"Nvidia {MARKUP}",
    "withdrawn": "A rumour that proved false",
    "fund": "CHPS draws new money",
}
LONG_BODY = "The plant makes wafers. " * 40 + "Its neighbour is Boeing, and its mascot is a pangolin."


def address_of(**chosen):
    return f"console/#{urlencode(chosen)}"


def enter(page, label, text):
    page.get_by_label(label).fill(text)
    page.get_by_label(label).press("Enter")


def quiet_now():
    hour = datetime.now(UTC).hour
    return f"{(hour - 1) % 24:02}:00-{(hour + 2) % 24:02}:00"


class ServedMarket:
    def __init__(self, home):
        settings, self.address = Settings(home=home), f"127.0.0.1:{free_port()}"
        recipe = Recipe(LinkingSettings(tagger=False), settings.embedding, settings.feed, settings.neural)
        NightlyJob(settings.home, recipe, settings.batch, MASTER, Events()).run()
        self.backend, self.root = InProcess(settings), f"http://{self.address}/"
        warmed(self.backend.engine.model, settings.feed, self.backend.engine.experiments)
        self.backend.registry.refuse(
            Manifest(reason="refused: worse", scores={"candidate": 0.25, "live": 0.5})
        )
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever)
        self._thread.start()
        self._runners = [self._run(serve(self.backend, self.address, TOKEN))]

        now = time.time()
        details = {"supplier": {"body": LONG_BODY, "tickers": ("TSM", "NVDA", "ZZZZ")}}
        self.send(
            Rule("retract", "withdrawn", now),
            *(News(id_, now - 3000, title, **details.get(id_, {})) for id_, title in TITLES.items()),
            *(
                News(f"apple{n}", now - 3600 * (n + 1), f"Apple {distinct_words(n + 1)}", tickers=("AAPL",))
                for n in range(APPLE_STORIES)
            ),
        )
        self.buy(USER, "NVDA", "XSS")
        self.buy("ann", "AAPL")

    def close(self):
        for runner in self._runners:
            self._run(runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def call(self, function, *arguments):
        """On the server's loop, since an engine is not thread-safe."""

        async def call():
            return function(*arguments)

        return self._run(call())

    def send(self, *events):
        self.call(self.backend.send, events)

    def buy(self, user, *symbols):
        self.send(*(Trade(user, symbol, "buy", time.time() - 7200, symbol, 100) for symbol in symbols))

    def control(self, action, **fields):
        self.send(control(action, time.time() - 7200, **fields))

    def publish(self, id_, title, **fields):
        self.send(News(id_, time.time(), title, **fields))

    def behind_a_proxy(self, prefix):
        """The root of a reverse proxy that serves nothing outside this prefix."""

        async def forward(request):
            target = self.root + request.raw_path.removeprefix(f"/{prefix}/")
            async with (
                ClientSession() as session,
                session.get(target, headers=request.headers, allow_redirects=False) as answer,
            ):
                return web.Response(status=answer.status, headers=answer.headers, body=await answer.read())

        async def start():
            app = web.Application()
            app.router.add_get(f"/{prefix}/{{rest:.*}}", forward)
            self._runners.append(runner := web.AppRunner(app, shutdown_timeout=1))
            await runner.setup()
            await web.TCPSite(runner, "127.0.0.1", port).start()

        port = free_port()
        self._run(start())
        return f"http://127.0.0.1:{port}/{prefix}/"

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()
