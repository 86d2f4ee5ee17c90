"""Schema Registries on loopback: Apicurio, and a stand-in that adds TLS, a password and outages."""

import base64
import json
import os
import ssl
import tarfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import parse_qsl, unquote, urlsplit
from uuid import UUID

from tests.harness import http_get
from tickerfeed.stack.jars import MAVEN_CENTRAL, fetch_missing
from tickerfeed.stack.server import Server, find_program

USERNAME, PASSWORD = "feed", "s3cret:of/the+registry"
LOGIN = base64.b64encode(f"{USERNAME}:{PASSWORD}".encode()).decode()
APICURIO = {
    "io/apicurio/apicurio-registry-app/2.3.1.Final/apicurio-registry-app-2.3.1.Final-all.tar.gz": (
        "be3a1b4358cf0e4a1b11a8a4dca04ea9c25f575fb70a9fc93d3f2df0f8fbbfd8"
    )
}


class Apicurio(Server):
    name = "Apicurio"

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/apis/ccompat/v6"

    def prepare(self):
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tickerfeed" / "apicurio"
        (archive,) = fetch_missing(APICURIO, os.environ.get("MAVEN_REPO_URL") or MAVEN_CENTRAL, cache)
        with tarfile.open(archive) as tar:
            tar.extractall(self.folder, filter="data")
        options = (
            f"-Xmx400m -XX:TieredStopAtLevel=1 -Dquarkus.http.host=127.0.0.1 -Dquarkus.http.port={self.port}"
        )
        java = find_program("java", "install Java 17")
        return [java, *options.split(), "-jar", str(next(self.folder.glob("*-runner.jar")))]

    def answers(self):
        return http_get(f"127.0.0.1:{self.port}", "/apis/ccompat/v6/subjects")[0] == 200

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_):
        self.stop()


class StandIn(ThreadingHTTPServer):
    """Answers the calls of Confluent's REST API that serializers and deserializers make."""

    def __init__(self, certificate, key):
        super().__init__(("127.0.0.1", 0), _Handler)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url, self.certificate = f"https://127.0.0.1:{self.server_port}", certificate
        self.schemas, self.subjects = [], {}
        self.hidden = set()  # Ids that it pretends not to know.
        self.failure, self.read_only, self.requests = None, False, 0
        Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, path, query, body):
        match path:
            case ["subjects"]:
                return 200, list(self.subjects)
            case ["schemas", kind, name]:
                number = int(name) if kind == "ids" else UUID(name).int
                if number in self.hidden or not 0 < number <= len(self.schemas):
                    return 404, {"error_code": 40403, "message": "Schema not found"}
                return 200, self._schema(number, query)
            case ["subjects", subject, "versions", version]:
                number = self.subjects[subject][int(version) - 1]
                return 200, self._schema(number, query) | {"subject": subject, "version": int(version)}
            case ["subjects", subject, "versions"]:
                if self.read_only:
                    return 403, {"error_code": 40301, "message": "Denied"}
                if body not in self.schemas:
                    self.schemas.append(body)
                self.subjects.setdefault(subject, []).append(number := self.schemas.index(body) + 1)
                return 200, self._schema(number, {"format": "serialized"})
            case ["subjects", subject]:
                for version, number in enumerate(self.subjects.get(subject, ()), 1):
                    if self.schemas[number - 1] == body:
                        return 200, self._schema(number, query) | {"subject": subject, "version": version}
                return 404, {"error_code": 40401, "message": "Subject not found"}
        return 404, {"error_code": 404, "message": "HTTP 404 Not Found"}

    def _schema(self, number, query):
        schema = self.schemas[number - 1] | {"id": number, "guid": str(UUID(int=number))}
        is_binary = schema.get("schemaType") == "PROTOBUF" and ";" not in schema["schema"]
        if is_binary and query.get("format") != "serialized":
            schema["schema"] = 'syntax = "proto3";'  # Where a real one gives the text of the .proto file.
        return schema


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        server.requests += 1
        status = server.failure or (self.headers["Authorization"] != f"Basic {LOGIN}" and 401)
        if status:  # As a careless proxy would, with the request's credentials in it.
            answer = {"error_code": status, "message": str(self.headers)}
        else:
            path = list(map(unquote, url.path.split("/")[1:]))
            status, answer = server.answer(path, dict(parse_qsl(url.query)), body)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass
