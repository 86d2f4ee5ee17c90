"""The routes on the demo's backend, with a client that holds every answer to /openapi.json."""

import re
import time
from functools import cache
from itertools import count

from aiohttp.test_utils import TestClient, TestServer
from jsonschema import Draft202012Validator

from models.events.types import Click, News, PreferenceChange, Rule, Trade
from streams.http.openapi import openapi
from streams.http.server import application
from tickerfeed.demo.in_process import InProcess
from tickerfeed.settings import Settings


def ids(page):
    return [item["article_id"] for item in page["items"]]


def distinct_words(number):
    """For headlines that do not join one another's thread."""
    return " ".join(
        f"{letter}q{number * prime % 9973}x" for letter, prime in zip("abcd", (7, 11, 13, 17), strict=True)
    )


@cache
def validator(path, status):
    """Stricter than the description: a field that it lacks is an error too."""
    description = openapi()
    for schema in description["components"]["schemas"].values():
        schema["additionalProperties"] = False
    answer = description["paths"][path]["get"]["responses"][str(status)]["content"]["application/json"]
    return Draft202012Validator(answer["schema"] | {"components": description["components"]})


PATHS = {re.compile(re.sub(r"{\w+}", "[^/]+", path)): path for path in openapi()["paths"]}


def check_answer(path, status, body):
    [described] = (template for pattern, template in PATHS.items() if pattern.fullmatch(path))
    validator(described, status).validate(body)


class App:
    def __init__(self, home, run, **settings):
        self.backend, self.run, self._numbers = InProcess(Settings(home=home, **settings)), run, count(1)
        self.client = run(self._start())

    async def _start(self):
        client = TestClient(TestServer(application(self.backend, "127.0.0.1", None)))
        await client.start_server()
        return client

    def close(self):
        self.run(self.client.close())

    def story(self, id_, title="", age=60, **fields):
        """Without a title, it gets one that is like no other."""
        return News(id_, int(time.time()) - age, title or distinct_words(next(self._numbers)), **fields)

    def publish(self, *arguments, **fields):
        self.backend.send([self.story(*arguments, **fields)])

    def trade(self, user, symbol):
        self.backend.send([Trade(user, symbol, "buy", time.time(), str(next(self._numbers)))])

    def click(self, user, article_id):
        self.backend.send([Click(user, article_id, time.time(), str(next(self._numbers)))])

    def prefer(self, user, **values):
        self.backend.send(
            [PreferenceChange(user, tuple(values.items()), time.time(), str(next(self._numbers)))]
        )

    def rule(self, kind, subject, **fields):
        self.backend.send([Rule(kind, subject, time.time(), **fields)])

    async def fetch(self, path, check=True, **parameters):
        response = await self.client.get(path, params=parameters)
        body = await response.json()
        if check:
            check_answer(path.partition("?")[0], response.status, body)
        return response.status, body

    def answer(self, path, **parameters):
        return self.run(self.fetch(path, **parameters))

    def get(self, path, **parameters):
        status, body = self.answer(path, **parameters)
        assert status == 200, body
        return body

    def pages(self, path, **parameters):
        yield (page := self.get(path, **parameters))
        while page["next"]:
            yield (page := self.get(path, **parameters | {"cursor": page["next"]}))

    def all(self, path, **parameters):
        return [id_ for page in self.pages(path, **parameters) for id_ in ids(page)]
