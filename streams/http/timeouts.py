"""Closing connections on which no whole request arrives, before they use up the worker's file descriptors."""

import asyncio
from collections.abc import AsyncIterator

from aiohttp import web
from aiohttp.typedefs import Handler

FIRST_REQUEST_SECONDS = 5.0  # A connection has between one and two such periods to send its first request.
IDLE_SECONDS = 75.0  # For each later request. Longer than load balancers keep an idle connection.


def close_unfinished_requests(runner: web.AppRunner) -> None:
    """Call before `runner.setup`. aiohttp itself has no limit on the time to send a request's headers."""
    used: set[web.RequestHandler] = set()

    @web.middleware
    async def note_request(request: web.Request, handler: Handler) -> web.StreamResponse:
        used.add(request.protocol)
        return await handler(request)

    async def sweep() -> None:
        unused: set[web.RequestHandler] = set()
        while True:
            await asyncio.sleep(FIRST_REQUEST_SECONDS)
            connections = set(runner.server.connections if runner.server else ())
            used.intersection_update(connections)
            for connection in (unused & connections) - used:
                connection.force_close()
            unused = connections - used

    async def sweeping(_: web.Application) -> AsyncIterator[None]:
        task = asyncio.create_task(sweep())
        yield
        task.cancel()

    runner.app.middlewares.insert(0, note_request)
    runner.app.cleanup_ctx.append(sweeping)
