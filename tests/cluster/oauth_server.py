"""An OAuth server on loopback, whose unsigned tokens Kafka's own test validator accepts."""

import base64
import json
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl


def unsigned_token(scope, seconds):
    parts = (
        {"alg": "none"},
        {"sub": "feed", "scope": scope, "iat": time.time() - 1, "exp": time.time() + seconds},
    )
    return "".join(
        base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") + "." for part in parts
    )


class OAuthServer(ThreadingHTTPServer):
    def __init__(self, client, secret, token_seconds):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.login = "Basic " + base64.b64encode(f"{client}:{secret}".encode()).decode()
        self.token_seconds, self.granted, self.down = token_seconds, 0, False
        self.url = f"http://127.0.0.1:{self.server_port}/token"
        self.settings = {
            "MECHANISM": "OAUTHBEARER",
            "TOKEN_URL": self.url,
            "SCOPE": "kafka",
            "EXTENSIONS": "pool=a-1",
        }
        Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, form = (
            self.server,
            dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode())),
        )
        if server.down:
            return self.send_error(503)
        if self.headers["Authorization"] != server.login or form["grant_type"] != "client_credentials":
            return self.send_error(401)
        server.granted += 1
        token = unsigned_token(form.get("scope", ""), server.token_seconds)
        self.send_response(200)
        self.end_headers()
        return self.wfile.write(
            json.dumps({"access_token": token, "expires_in": server.token_seconds}).encode()
        )

    def log_message(self, *_):
        pass
