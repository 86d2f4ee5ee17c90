"""The routes that an app calls. Each gives its body as JSON."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from msgspec import json, structs

from models.alerts.history import decode_history
from models.alerts.inbox import standing_alerts
from models.embedding.related import RelatedStocks
from models.events.times import rfc3339
from models.news.text.language import language_of
from models.ranking.narrowing import RelevanceFilter
from models.ranking.paging import PagePosition
from models.ranking.relevance.search import MatchesSearch
from models.ranking.relevance.stocks import AboutStock
from models.ranking.relevance.stories import InThread, NearStory
from models.ranking.relevance.words import WordIndex
from models.ranking.request import Request
from models.users.description import describe, symbol_keys
from streams.feeds.items import headline_at
from streams.http.answers import AlertPage, FullArticle, RelatedStockList, StoryPage, UserProfile
from streams.http.backend import Backend, live_engine
from streams.http.cursors import decode_cursor, encode_cursor
from streams.http.errors import RequestError
from streams.http.lists import ANONYMOUS, ListQuery, ListServer
from streams.http.parameters import (
    ArticleParameters,
    FeedParameters,
    ListParameters,
    Parameters,
    RelatedStockParameters,
    SearchParameters,
    SharedListParameters,
)
from streams.http.queries import filters_of, listed_symbol, scope_of

INDEXED_PER_TURN = 64  # Articles whose words are read before trades and clicks get a turn.
MOST_VERSIONS = 100
# The same for a story that is unknown, expired or withheld, so that it does not tell which.
_NO_ARTICLE = "no such article"


class Api:
    def __init__(self, backend: Backend) -> None:
        self._backend, self._lists, self._words = backend, ListServer(backend), WordIndex()
        self._related: tuple[str, RelatedStocks] | None = None  # With the version of its model.

    async def feed(self, given: FeedParameters, id: str) -> bytes:
        """A user's feed, computed now. An unknown user gets the non-personal feed."""
        if not given.symbol:
            return await self._page(given, id, ListQuery("feed"))
        symbol = listed_symbol(live_engine(self._backend), given.symbol, self._backend.market, in_path=False)
        return await self._page(
            given, id, ListQuery("feed", None, (RelevanceFilter(),), AboutStock(symbol)), symbol
        )

    async def alerts(self, given: ListParameters, id: str) -> bytes:
        """A user's recent alerts, newest first, without those that were recalled or are now barred."""
        scope = scope_of(given, "alerts", id)
        before = decode_cursor(given.cursor, scope, tuple[float, str]) if given.cursor else None
        history = decode_history(await self._backend.alert_history(id), time.time())
        request = Request(await self._lists.profiles({id}), "alerts", filters=filters_of(given))
        engine = live_engine(self._backend)
        standing = standing_alerts(engine, request, history)
        places = sorted((place for place in standing if before is None or place < before), reverse=True)
        page = places[: given.limit or engine.settings.size]
        cursor = encode_cursor(page[-1], scope).decode() if len(page) < len(places) else None
        alerts = [standing[place] for place in page]
        await self._lists.record_items("alerts", id, alerts)
        return json.encode(AlertPage(alerts, cursor))

    async def profile(self, _: Parameters, id: str) -> bytes:
        """A user's positions, preferences and lifetime counts."""
        if not (facts := (await self._lists.profiles({id}))[id]):
            raise RequestError(404, "no such user")
        symbols = await self._backend.symbols(id, symbol_keys(facts))
        return json.encode(
            describe(id, facts, symbols, live_engine(self._backend).controls.corporate_actions)
        )

    async def stock_news(self, given: SharedListParameters, symbol: str) -> bytes:
        """The stories about a stock, newest first."""
        symbol = listed_symbol(live_engine(self._backend), symbol, self._backend.market)
        query = ListQuery("stock", relevance=AboutStock(symbol), newest_first=True)
        return await self._page(given, given.user_id or ANONYMOUS, query, symbol)

    async def related_stocks(self, given: RelatedStockParameters, symbol: str) -> bytes:
        """The stocks nearest to a stock. A restricted one has none, and is near none."""
        model, user_id = live_engine(self._backend).model, given.user_id or ANONYMOUS
        if self._related is None or self._related[0] != model.version:
            self._related = model.version, await asyncio.to_thread(RelatedStocks, model.graph, model.space)
        stocks, profile = self._related[1], (await self._lists.profiles({user_id}))[user_id]
        engine = live_engine(self._backend)
        symbol, restricted = listed_symbol(engine, symbol, self._backend.market), engine.controls.restricted
        if symbol in restricted or symbol not in stocks:
            return json.encode(RelatedStockList(symbol, []))
        without = restricted.union(engine.preferences(user_id, profile).symbols)
        return json.encode(RelatedStockList(symbol, stocks.of(symbol, given.limit, without)))

    async def article(self, given: ArticleParameters, id: str) -> bytes:
        """A story with its body, its entities and the other articles of its thread."""
        users = await self._opening(given.user_id or ANONYMOUS, id)
        feeds, _ = self._lists.serve(Request(users, "article", MOST_VERSIONS + 1, relevance=InThread(id)))
        index = feeds.index
        own, *versions = (headline_at(index, row) for row in feeds.rows[0].tolist() if row >= 0)
        [article], graph = index.articles_at(feeds.rows[0, :1]), index.graph
        answer = FullArticle(
            **structs.asdict(own),
            body=article.body,
            language=article.language or language_of(article),
            updated_at=rfc3339(max(article.updated_at, article.published_at)),
            event=article.event,
            entities=article.entities,
            entity_names={
                one: graph.names[graph.index[one]] for one in article.entities if one in graph.index
            },
            versions=versions,
        )
        await self._lists.record_items("article", given.user_id or ANONYMOUS, [own, *versions])
        return json.encode(answer)

    async def related_stories(self, given: SharedListParameters, id: str) -> bytes:
        """The stories nearest to a story, from other threads."""
        user_id = given.user_id or ANONYMOUS
        await self._opening(user_id, id)
        return await self._page(given, user_id, ListQuery("related", relevance=NearStory(id)), id)

    async def search(self, given: SearchParameters) -> bytes:
        """Stories by symbol, name or words. Matches in the title come first, and then the newest."""
        query = ListQuery("search", relevance=await self.search_relevance(given.q))
        return await self._page(given, given.user_id or ANONYMOUS, query, given.q)

    async def search_relevance(self, text: str) -> MatchesSearch:
        """Once the words of the whole window have been read."""
        while True:
            engine = live_engine(self._backend)
            if self._words.catch_up(engine.index, engine.model.linker.normaliser, INDEXED_PER_TURN):
                return MatchesSearch(text, engine.model.linker, self._words)
            await asyncio.sleep(0)

    def _page(
        self, given: ListParameters, user_id: str, query: ListQuery, subject: str = ""
    ) -> Awaitable[bytes]:
        scope = scope_of(given, query.surface, user_id, subject)
        position = decode_cursor(given.cursor, scope, PagePosition) if given.cursor else query.position
        filters = query.filters + filters_of(given)
        return self._lists.page(
            user_id, query._replace(size=given.limit or None, filters=filters, position=position), scope
        )

    async def _opening(self, user_id: str, article_id: str) -> dict[str, bytes]:
        """The user with their profile, if they may open the article."""
        users = await self._lists.profiles({user_id})
        if not live_engine(self._backend).allowed(Request(users, "article"), [article_id])[0]:
            raise RequestError(404, _NO_ARTICLE)
        return users


class Route(NamedTuple):
    path: str
    handler: Callable[..., Awaitable[bytes]]  # A method of Api. It also takes the variables of the path.
    parameters: type[Parameters]
    answer: Any


ROUTES = (
    Route("/v1/users/{id}/feed", Api.feed, FeedParameters, StoryPage),
    Route("/v1/users/{id}/alerts", Api.alerts, ListParameters, AlertPage),
    Route("/v1/users/{id}/profile", Api.profile, Parameters, UserProfile),
    Route("/v1/stocks/{symbol}/news", Api.stock_news, SharedListParameters, StoryPage),
    Route("/v1/stocks/{symbol}/related", Api.related_stocks, RelatedStockParameters, RelatedStockList),
    Route("/v1/articles/{id}", Api.article, ArticleParameters, FullArticle),
    Route("/v1/articles/{id}/related", Api.related_stories, SharedListParameters, StoryPage),
    Route("/v1/search", Api.search, SearchParameters, StoryPage),
)
