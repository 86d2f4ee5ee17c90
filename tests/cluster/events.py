"""Producers' records, and what the workers make of them."""

import json
import time
from contextlib import closing
from http.client import HTTPConnection


def story(id, title, age=60, **fields):
    return {"id": id, "published_at": time.time() - age, "title": title, **fields}


def trade(user, symbol, side="buy", **fields):
    return {"user_id": user, "symbol": symbol, "side": side, "at": time.time(), **fields}


def click(user, article, **fields):
    return {"user_id": user, "article_id": article, "at": time.time(), **fields}


def article_ids(feed):
    return [item["article_id"] for item in feed["items"]] if feed else []


def profiles_of(worker, users):
    """Each user's profile over HTTP, or None where the worker gives none."""
    profiles = {}
    with closing(HTTPConnection(worker.http, timeout=60)) as connection:
        for user in users:
            connection.request("GET", f"/v1/users/{user}/profile")
            response = connection.getresponse()
            body = json.loads(response.read())
            profiles[user] = body if response.status == 200 else None
    return profiles


def counts(worker, user, token=None):
    """(trades, clicks)."""
    profile = worker.json(f"/v1/users/{user}/profile", token)
    return (profile["events"]["trades"], profile["events"]["clicks"]) if profile else (0, 0)
