"""The console's routes. The page holds no data: all of that is under /v1/, behind the token."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
from aiohttp import web

from models.engine import Engine
from models.ranking.request import Request
from models.users.description import describe, symbol_keys
from streams.http.backend import Backend
from streams.http.console.pulse import pulse
from streams.http.console.stories import StoryList
from streams.http.console.users import user_view

# A stalled model folder must not use up the threads that the worker needs.
_REGISTRY_THREAD, _REGISTRY_SECONDS = ThreadPoolExecutor(1, "console-models"), 60
_STATIC = Path(__file__).with_name("static")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    # Should a headline ever get into the page as markup, it could still run nothing and call nobody.
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def routes(source: Backend) -> list[web.RouteDef]:
    story_list = StoryList()

    def engine() -> Engine:
        """Asked for after each await, since a swap may have come in between."""
        assert source.engine is not None  # The guard lets nothing through until there is one.
        return source.engine

    async def status(_: web.Request) -> web.Response:
        return _json({"model": engine().model.version, "window": len(engine()), **pulse()})

    async def stories(request: web.Request) -> web.Response:
        return _json(story_list.latest(engine(), request.query.get("search", "")))

    async def user(request: web.Request) -> web.Response:
        user_id = request.query.get("id", "")
        facts = await source.profile(user_id)
        symbols = await source.symbols(user_id, symbol_keys(facts))
        profile = describe(user_id, facts, symbols, engine().controls.corporate_actions) if facts else None
        facts = await source.profile(user_id)  # Ready for the engine only until the next await.
        return _json(user_view(engine(), user_id, facts, profile))

    async def why(request: web.Request) -> web.Response:
        user_id, article_id = request.query.get("user", ""), request.query.get("story", "")
        facts = await source.profile(user_id)
        return _json({"answer": engine().why_not(Request({user_id: facts}), article_id)})

    async def models(_: web.Request) -> web.Response:
        reading = asyncio.get_running_loop().run_in_executor(_REGISTRY_THREAD, _models, source)
        try:
            return _json(await asyncio.wait_for(reading, _REGISTRY_SECONDS))
        except OSError:  # Or a timeout.
            return web.json_response({"error": "the model folder cannot be read"}, status=503)

    views = (status, stories, user, why, models)
    return [
        *(web.get(f"/v1/console/{view.__name__}", view) for view in views),
        *(_file(f"/console/{path.name}", path) for path in _STATIC.iterdir() if path.suffix in _TYPES),
        _file("/console/", _STATIC / "index.html"),
        *(web.get(route, _to_console) for route in ("/", "/console")),
    ]


def _models(source: Backend) -> list[dict[str, object]]:
    statuses = source.registry.statuses()
    return [
        {"status": statuses.get(manifest.version)}
        | {name: getattr(manifest, name) for name in ("version", "reason", "data", "scores")}
        for manifest in reversed(source.registry.manifests())
    ]


def _file(route: str, path: Path) -> web.RouteDef:
    body = path.read_bytes()

    async def send(_: web.Request) -> web.Response:
        return web.Response(body=body, content_type=_TYPES[path.suffix], charset="utf-8", headers=_HEADERS)

    return web.get(route, send)


async def _to_console(_: web.Request) -> web.Response:
    raise web.HTTPFound("console/")  # Relative, like the page's own links, so a proxy may add a prefix.


def _json(body: object) -> web.Response:
    return web.Response(body=msgspec.json.encode(body), content_type="application/json")
