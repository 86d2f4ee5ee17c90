"""MinIO on loopback, and a relay in front of it that sees each request."""

import re
import select
import socket
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread

from tests.harness import http_get
from tickerfeed.stack.server import Server

KEY_ID, SECRET = "test-key-id", "test-secret-key"


class S3Server(Server):
    name, bucket = "MinIO", "tickerfeed"

    def __init__(self, program, folder, port):
        super().__init__(folder, port)
        self._program, self.address = program, f"127.0.0.1:{port}"

    def prepare(self):
        (self.folder / "data" / self.bucket).mkdir(parents=True, exist_ok=True)
        quiet = ["MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CALLHOME_ENABLE=off"]
        user = [f"MINIO_ROOT_USER={KEY_ID}", f"MINIO_ROOT_PASSWORD={SECRET}", f"HOME={self.folder}"]
        return ["env", *quiet, *user, self._program, "server", "--address", self.address, "data"]

    def answers(self):
        return http_get(self.address, "/minio/health/cluster")[0] == 200

    def client_environment(self):
        """With these, no client looks for AWS or for an instance's metadata."""
        return {
            "AWS_ENDPOINT_URL": f"http://{self.address}",
            "AWS_ACCESS_KEY_ID": KEY_ID,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_REGION": "us-east-1",
            "NO_PROXY": "127.0.0.1",
        }

    @contextmanager
    def relay(self, passes):
        """Yields an endpoint. A request is cut off unless `passes("PUT /bucket/key")` is true."""
        upstream = ("127.0.0.1", self.port)

        class Handler(BaseRequestHandler):
            def handle(self):
                with suppress(OSError), socket.create_connection(upstream) as server:
                    other = {self.request: server, server: self.request}
                    while data := (source := select.select(list(other), [], [])[0][0]).recv(1 << 16):
                        line = re.match(rb"([A-Z]+ /\S*) HTTP/", data)
                        if line and not passes(line[1].decode()):
                            return
                        other[source].sendall(data)

        with ThreadingTCPServer(("127.0.0.1", 0), Handler) as relay:
            relay.daemon_threads = True
            Thread(target=relay.serve_forever, daemon=True).start()
            try:
                yield f"http://127.0.0.1:{relay.server_address[1]}"
            finally:
                relay.shutdown()
