"""A news site on a loopback port, for `ingest` to poll."""

import threading
from contextlib import contextmanager, suppress
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def rss(*items):
    """Each item is its guid, its title and its Unix time."""
    entries = "".join(
        f"<item><guid isPermaLink='false'>{guid}</guid><title>{title}</title><link>/story/{guid}</link>"
        f"<pubDate>{formatdate(at)}</pubDate></item>"
        for guid, title, at in items
    )
    return f"<rss version='2.0'><channel><title>Example Wire</title>{entries}</channel></rss>".encode()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        page = self.server.pages.get(path, (404, {}, b""))
        status, headers, body = page(self) if callable(page) else page
        if "ETag" in headers and self.headers.get("If-None-Match") == headers["ETag"]:
            status, body = 304, b""
        self.server.requests.append((path, status, self.headers))
        with suppress(OSError):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def news_site():
    """`pages` maps a path to its status, headers and body, or to a function that gives them."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.pages, server.requests = {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()
