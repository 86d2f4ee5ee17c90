"""The batch worker: the archiver, the nightly schedule, and /metrics, /healthz and /readyz."""

import signal
import socket
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from threading import Event, Thread
from urllib.parse import urlsplit

from prometheus_client import MetricsHandler

from batch.archive.archiver import Archiver
from batch.metrics import Metrics
from batch.training.scheduler import Scheduler
from models.errors import InputError


def run_worker(archivers: Sequence[Archiver], scheduler: Scheduler, metrics: Metrics, address: str) -> None:
    """Until SIGTERM or SIGINT. An unexpected error in any job stops all, and is raised.

    Readiness and training wait for the first archiver only.
    """
    stop, ready = Event(), archivers[0].ready
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    with _serving(address, metrics, ready), ThreadPoolExecutor() as pool:
        jobs = [pool.submit(archiver.run, stop) for archiver in archivers]
        jobs.append(pool.submit(scheduler.run, stop, ready))
        wait(jobs, return_when=FIRST_COMPLETED)
        stop.set()
        for job in jobs:
            job.result()


@contextmanager
def _serving(address: str, metrics: Metrics, ready: Event) -> Iterator[None]:
    class Handler(MetricsHandler):
        registry = metrics.registry
        timeout = 10

        def do_GET(self) -> None:
            path = urlsplit(self.path).path
            if path == "/metrics":
                return super().do_GET()
            status = {"/healthz": 200, "/readyz": 200 if ready.is_set() else 503}.get(path, 404)
            self.send_response(status)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(f"{self.responses[status][0]}\n".encode())
            return None

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if address.startswith("[") else socket.AF_INET

    try:
        url = urlsplit(f"//{address}")
        server = Server((url.hostname or "", url.port or 0), Handler)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot listen on {address} (TICKERFEED_BATCH_HTTP): {error}") from error
    with server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
