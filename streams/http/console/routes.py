"""The console's routes. The page holds no data: all of that is under /v1/, behind the token."""

from pathlib import Path

import msgspec
from aiohttp import web

from streams.http.api import Api
from streams.http.backend import Backend
from streams.http.console.views import VIEWS, ConsoleViews

_STATIC = Path(__file__).with_name("static")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    # Should a headline ever get into the page as markup, it could still run nothing and call nobody.
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def routes(backend: Backend, api: Api) -> list[web.RouteDef]:
    views = ConsoleViews(backend, api)
    return [
        *(_view(views, name) for name in VIEWS),
        *(_file(f"/console/{path.name}", path) for path in _STATIC.iterdir() if path.suffix in _TYPES),
        _file("/console/", _STATIC / "index.html"),
        *(web.get(route, _to_console) for route in ("/", "/console")),
    ]


def _view(views: ConsoleViews, name: str) -> web.RouteDef:
    view = getattr(views, name)

    async def answer(request: web.Request) -> web.Response:
        body = msgspec.json.encode(await view(request.query))
        return web.Response(body=body, content_type="application/json")

    return web.get(f"/v1/console/{name}", answer)


def _file(route: str, path: Path) -> web.RouteDef:
    body = path.read_bytes()

    async def send(_: web.Request) -> web.Response:
        return web.Response(body=body, content_type=_TYPES[path.suffix], charset="utf-8", headers=_HEADERS)

    return web.get(route, send)


async def _to_console(_: web.Request) -> web.Response:
    raise web.HTTPFound("console/")  # Relative, like the page's own links, so a proxy may add a prefix.
