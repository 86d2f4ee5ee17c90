"""No route, page or pin ever gives a retracted, restricted or unentitled story."""

import random
import time
from collections import Counter

import pytest

from models.events.rules import user_hash
from tests.streams.http.app import distinct_words

NAMES = {"AAPL": "Apple", "MSFT": "Microsoft", "KO": "Coca-Cola"}
USERS, PACKAGES = ["ann", "bo"], ["gold", "silver"]


class Newsroom:
    """Acts at random, and keeps its own account of what each user may see."""

    def __init__(self, app, draw):
        self.app, self.draw = app, draw
        self.stories, self.retracted, self.restricted = {}, set(), set()
        self.entitlements = {user: set() for user in (*USERS, None)}

    def withheld_from(self, user):
        return {
            id_
            for id_, (_, symbols, package) in self.stories.items()
            if id_ in self.retracted
            or symbols & self.restricted
            or (package and package not in self.entitlements[user])
        }

    def publish(self, id_=None):
        """Few enough headlines that open and withheld stories share threads. With an id, a correction."""
        draw, id_ = self.draw, id_ or f"n{len(self.stories)}"
        symbol, named = draw.choice(list(NAMES)), draw.sample(list(NAMES), draw.random() < 0.2)
        title = (
            f"{NAMES[symbol]} files for bankruptcy {distinct_words(draw.randint(1, 4))}"
            if draw.random() < 0.4
            else f"{NAMES[symbol]} {distinct_words(draw.randint(5, 99))}"
        )
        package = draw.choice(["", "", *PACKAGES])
        self.stories[id_] = title, {symbol, *named}, package
        self.app.publish(
            id_,
            title,
            1,
            tickers=(symbol, *named),
            entitlement=package,
            updated_at=time.time(),
            priority="high",
        )

    def correct(self):
        self.publish(self.any_story())

    def retract(self):
        self.retracted.add(id_ := self.any_story())
        self.app.rule("retract", id_)

    def restrict(self):
        symbol = next(iter(self.restricted), None) or self.draw.choice(list(NAMES))
        self.restricted ^= {symbol}
        self.app.rule("restrict", symbol, active=symbol in self.restricted)

    def entitle(self):
        user, packages = self.draw.choice(USERS), self.draw.sample(PACKAGES, self.draw.randint(0, 2))
        self.entitlements[user] = set(packages)
        self.app.prefer(user, entitlements=tuple(packages))

    def pin(self):
        self.app.rule("pin", self.any_story(), symbol=self.draw.choice(["", *NAMES]))

    def opt_out_or_in(self):
        self.app.rule("opt_out", user_hash("bo"), active=self.draw.random() < 0.5)

    def erase(self):
        self.entitlements["bo"] = set()
        self.app.rule("erase", user_hash("bo"))

    def any_story(self):
        return self.draw.choice(list(self.stories))

    def requests(self, user):
        """One of each route that gives stories."""
        whose, symbol = {"user_id": user} if user else {}, self.draw.choice(list(NAMES))
        for path in (
            f"/v1/stocks/{symbol}/news",
            f"/v1/articles/{self.any_story()}/related",
            f"/v1/search?q={symbol}",
        ):
            yield path, {"limit": 2, **whose}
        yield f"/v1/articles/{self.any_story()}", whose
        if user:
            yield f"/v1/users/{user}/feed", {"limit": 4}
            yield f"/v1/users/{user}/feed", {"limit": 2, "symbol": symbol}
            yield f"/v1/users/{user}/alerts", {"limit": 1}


@pytest.mark.parametrize("seed", range(3))
def test_nothing_that_is_withheld_is_served(app, monkeypatch, seed):
    monkeypatch.setattr("models.ranking.paging.REMEMBERED", 6)  # So that lists also reach their later part.
    room, served, unfinished = Newsroom(app, draw := random.Random(seed)), Counter(), []
    for user in USERS:
        for symbol in NAMES:
            app.trade(user, symbol)
    for _ in range(12):
        room.publish()
    acts = [room.publish, room.entitle, room.pin] * 2
    acts += [room.correct, room.retract, room.restrict, room.restrict, room.opt_out_or_in, room.erase]
    for act in draw.sample(acts * 4, 4 * len(acts)):
        act()
        user = draw.choice([*USERS, None])
        asked, unfinished = [*unfinished, *((user, *request) for request in room.requests(user))], []
        for user, path, parameters in asked:
            status, body = app.answer(path, check=False, **parameters)
            assert status == 200 or (status == 404 and path.split("/")[3] in room.withheld_from(user)), body
            stories = body.get("items", [body, *body.get("versions", ())] if status == 200 else [])
            shown = {story["article_id"] for story in stories}
            assert not shown & room.withheld_from(user), (path, parameters, user)
            if body.get("next"):
                unfinished.append((user, path, parameters | {"cursor": body["next"]}))
            served["entitled"] += sum(bool(room.stories[id_][2]) for id_ in shown)
            served["pinned"] += sum(story.get("reason", {}).get("kind") == "pinned" for story in stories)
            served["later page"] += len(shown) * ("cursor" in parameters)
            served["alert"] += len(shown) * path.endswith("alerts")
            served["refused"] += status == 404
    assert min(served.values()) > 0, served
