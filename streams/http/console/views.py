"""What the page asks a worker for. None of it counts as served to a user, so none enters the audit trail."""

import asyncio
import math
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, TypeVar

from msgspec import Meta, ValidationError, convert

from models.alerts.explain import why_no_alert
from models.alerts.history import PastAlert, decode_history
from models.engine import Engine
from models.errors import InputError
from models.ranking.request import Request
from models.users.description import describe, symbol_keys
from streams.http.api import Api
from streams.http.backend import Backend, live_engine
from streams.http.console.entities import funds_of, stock_view
from streams.http.console.pulse import pulse
from streams.http.console.stories import StoryList, matching_rows, story_view
from streams.http.console.users import alerts_view, trail_view, user_view
from streams.http.errors import RequestError, bad_parameter
from streams.http.lists import ANONYMOUS
from streams.http.queries import listed_symbol

Query = Mapping[str, str]
Result = TypeVar("Result")

_Number = Annotated[float, Meta(ge=0, le=1e12)]

EXAMPLE_USERS = 8
LONGEST_SEARCH = 200
READING_SECONDS = 100
# A stalled folder must not use up the threads that the worker needs.
_READING_THREADS = ThreadPoolExecutor(2, "console")


class ConsoleViews:
    """Each of VIEWS is a route."""

    def __init__(self, backend: Backend, api: Api) -> None:
        self._backend, self._api, self._stories = backend, api, StoryList()

    async def status(self, _: Query) -> object:
        await self._backend.alert_history(
            ANONYMOUS
        )  # An idle worker would not notice that Redis has stopped.
        return {"model": self._engine.model.version, "window": len(self._engine), **pulse()}

    async def funds(self, _: Query) -> object:
        return funds_of(self._engine.model.graph)

    async def stories(self, query: Query) -> object:
        if text := query.get("search", "").strip():
            relevance = await self._api.search_relevance(text[:LONGEST_SEARCH])
            rows = matching_rows(self._engine, text, relevance)
        else:
            rows = self._engine.index.window
        return self._stories.page(self._engine, rows, query.get("first", ""))

    async def story(self, query: Query) -> object:
        return story_view(self._engine, query.get("id", ""))

    async def stock(self, query: Query) -> object:
        symbol = listed_symbol(self._engine, query.get("symbol", ""), self._backend.market)
        restricted = symbol in self._engine.controls.restricted
        return stock_view(self._engine.model.graph, symbol) | {"restricted": restricted}

    async def users(self, _: Query) -> object:
        return self._backend.some_users(EXAMPLE_USERS)

    async def user(self, query: Query) -> object:
        user_id, profile = query.get("id", ""), None
        if facts := (await self._request(user_id)).users[user_id]:
            symbols = await self._backend.symbols(user_id, symbol_keys(facts))
            profile = describe(user_id, facts, symbols, self._engine.controls.corporate_actions)
        request = await self._request(user_id)
        return user_view(self._engine, request, profile)

    async def alerts(self, query: Query) -> object:
        history = await self._history(query.get("user", ""))
        return alerts_view(self._engine, history)

    async def why(self, query: Query) -> object:
        user_id, article_id = query.get("user", ""), query.get("story", "")
        history, request = await self._history(user_id), await self._request(user_id)
        user, policy = (user_id, request.users[user_id]), self._backend.alert_policy
        return {
            "feed": self._engine.why_not(request, article_id),
            "alert": why_no_alert(self._engine, policy, user, history, article_id, time.time()),
        }

    async def trail(self, query: Query) -> object:
        start, end = _number(query, "from", 0), _number(query, "to", math.inf)
        entries, warnings = await _read(self._backend.reports.trail, query.get("user", ""), start, end)
        page = trail_view(
            self._engine, entries, query.get("about", "").strip(), int(_number(query, "skip", 0))
        )
        return page | {"warnings": warnings}

    async def reach(self, query: Query) -> object:
        article = self._engine.article(article_id := query.get("story", ""))
        if article is None:
            return None
        return await _read(self._backend.reports.reach, article_id, article.published_at)

    async def experiments(self, _: Query) -> object:
        return await _read(self._backend.reports.experiments)

    async def models(self, _: Query) -> object:
        return await _read(self._models)

    @property
    def _engine(self) -> Engine:
        return live_engine(self._backend)

    async def _request(self, user_id: str) -> Request:
        """Ready for the engine until the next await."""
        [profile] = await self._backend.profiles([user_id])
        return Request({user_id: profile}, variant=self._engine.experiments.variant_of(user_id))

    async def _history(self, user_id: str) -> list[PastAlert]:
        history = decode_history(await self._backend.alert_history(user_id), time.time())
        erased_at = self._engine.controls.erased_at(user_id) or 0.0
        return [past for past in history if past.at > erased_at]

    def _models(self) -> list[dict[str, object]]:
        registry = self._backend.registry
        statuses = registry.statuses()
        return [
            {"status": statuses.get(manifest.version)}
            | {name: getattr(manifest, name) for name in ("version", "reason", "data", "scores")}
            for manifest in reversed(registry.manifests())
        ]


VIEWS = (
    *("status", "funds", "stories", "story", "reach", "stock"),
    *("users", "user", "alerts", "why", "trail", "experiments", "models"),
)


async def _read(function: Callable[..., Result], *arguments: object) -> Result:
    reading = asyncio.get_running_loop().run_in_executor(_READING_THREADS, function, *arguments)
    try:
        return await asyncio.wait_for(reading, READING_SECONDS)
    except InputError as error:
        raise RequestError(503, str(error)) from None
    except OSError:  # Or a timeout.
        raise RequestError(503, "the worker cannot read its home folder") from None


def _number(query: Query, name: str, default: float) -> float:
    if name not in query:
        return default
    try:
        return convert(query[name], _Number, strict=False)
    except ValidationError:
        raise bad_parameter(name, "not a number from 0 up") from None
