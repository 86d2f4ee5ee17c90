import asyncio

from streams.http import server, timeouts
from tests.harness import PATIENCE
from tickerfeed.stack.server import free_port

REQUEST = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"


def test_half_sent_requests_are_closed_and_a_connection_in_use_is_kept(run, monkeypatch):
    monkeypatch.setattr(timeouts, "FIRST_REQUEST_SECONDS", 0.3)

    async def ask(reader, writer):
        writer.write(REQUEST)
        return await reader.readuntil(b"}")

    async def scene(idle_seconds):
        monkeypatch.setattr(server, "IDLE_SECONDS", idle_seconds)
        port = free_port()
        runner = await server.serve(None, f"127.0.0.1:{port}", None)
        used, silent, halfway = [await asyncio.open_connection("127.0.0.1", port) for _ in range(3)]
        await ask(*used)
        halfway[1].write(REQUEST[:-4])
        if idle_seconds == PATIENCE:
            assert [await reader.read() for reader, _ in (silent, halfway)] == [b"", b""]
            assert b"200 OK" in await ask(*used)
        else:
            used[1].write(REQUEST[:-4])
            assert await used[0].read() == b""
        await runner.cleanup()

    for idle_seconds in (PATIENCE, 0.5):
        run(asyncio.wait_for(scene(idle_seconds), PATIENCE / 2))
