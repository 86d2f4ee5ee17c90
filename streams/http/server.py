"""A worker's HTTP routes, and the guard on those that show users' data."""

import hmac
import ipaddress
import logging
from functools import lru_cache

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from yarl import URL

from models.errors import InputError
from streams.http.api import ROUTES, Api, Route
from streams.http.backend import Backend
from streams.http.console.routes import routes as console_routes
from streams.http.errors import RequestError
from streams.http.openapi import openapi
from streams.http.parameters import parse
from streams.http.timeouts import IDLE_SECONDS, close_unfinished_requests

log = logging.getLogger(__name__)


async def serve(source: Backend, address: str, token: str | None) -> web.AppRunner:
    """Listens on host:port until the runner's `cleanup`."""
    url = URL(f"//{address}")
    app = application(source, url.host or "", token)
    # No access log, because paths hold user ids.
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1, keepalive_timeout=IDLE_SECONDS)
    close_unfinished_requests(runner)
    await runner.setup()
    try:
        await web.TCPSite(runner, url.host, url.port).start()
    except OSError as error:
        raise InputError(f"cannot listen on {address} ({error.strerror}): set TICKERFEED_HTTP") from None
    if not token and not is_loopback(url.host or ""):
        log.warning("on %s without TICKERFEED_TOKEN, the user routes refuse to serve", address)
    return runner


def application(source: Backend, host: str, token: str | None) -> web.Application:
    async def healthz(_: web.Request) -> web.Response:
        return web.json_response({"alive": True})

    async def readyz(_: web.Request) -> web.Response:
        waiting = source.waiting_for()
        return web.json_response(
            {"ready": not waiting, "waiting_for": waiting}, status=503 if waiting else 200
        )

    async def metrics(_: web.Request) -> web.Response:
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    async def describe_api(_: web.Request) -> web.Response:
        return web.json_response(openapi())

    app = web.Application(middlewares=[_guard(source, host, token)])
    app.router.add_get("/healthz", healthz)
    app.router.add_get("/readyz", readyz)
    app.router.add_get("/metrics", metrics)
    app.router.add_get("/openapi.json", describe_api)
    api = Api(source)
    for route in ROUTES:
        # By default, aiohttp would refuse an id with braces in it.
        app.router.add_get(route.path.replace("}", ":[^/]+}"), _handler(api, route))
    app.add_routes(console_routes(source, api))
    return app


def _handler(api: Api, route: Route) -> Handler:
    async def handle(request: web.Request) -> web.Response:
        body = await route.handler(api, parse(route.parameters, request), **request.match_info)
        return web.Response(body=body, content_type="application/json")

    return handle


def _guard(source: Backend, host: str, token: str | None) -> Middleware:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        if not request.path.startswith("/v1/"):
            return await handler(request)
        if (refusal := _refusal(request, host, token)) is not None:
            return refusal
        if waiting := source.waiting_for():
            return _error(503, f"not ready: waiting for {', '.join(waiting)}")
        try:
            response = await handler(request)
        except RequestError as error:
            response = error.response()
        except web.HTTPNotFound:
            return _error(404, "no such route: see /openapi.json")
        except TimeoutError as error:
            return _error(503, f"not ready: waiting for {str(error) or 'redis'}")
        response.headers.update({"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"})
        return response

    return guard


def _refusal(request: web.Request, host: str, token: str | None) -> web.Response | None:
    if token:
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer" and hmac.compare_digest(given.encode(errors="replace"), token.encode()):
            return None
        refusal = _error(401, "send the header Authorization: Bearer <TICKERFEED_TOKEN>")
        refusal.headers["WWW-Authenticate"] = "Bearer"
        return refusal
    # The Host header counts too: a proxy, or a page whose name resolves to 127.0.0.1, is not this machine.
    asked = request.host if request.host.endswith("]") else request.host.rsplit(":", 1)[0]
    if is_loopback(host) and is_loopback(asked.strip("[]")):
        return None
    return _error(403, "set TICKERFEED_TOKEN: without it, users' data is served on loopback only")


@lru_cache(64)
def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _error(status: int, message: str) -> web.Response:
    return RequestError(status, message).response()
