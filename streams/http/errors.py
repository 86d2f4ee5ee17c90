"""The answer to a request that cannot be served."""

from aiohttp import web
from msgspec import Struct, json


class ErrorBody(Struct, omit_defaults=True):
    error: str
    parameter: str = ""  # The one at fault, in a 400.


class RequestError(Exception):
    """A handler raises it, and the server sends it as JSON."""

    def __init__(self, status: int, message: str, parameter: str = "") -> None:
        super().__init__(message)
        self.status, self.body = status, ErrorBody(message, parameter)

    def response(self) -> web.Response:
        return web.Response(status=self.status, body=json.encode(self.body), content_type="application/json")


def bad_parameter(name: str, cause: str) -> RequestError:
    return RequestError(400, f"{name}: {cause}", name)
