"""The records of the internal topics. Each is JSON: `[format version, payload]`."""

import re
from collections.abc import Callable, Sequence
from typing import Any, Literal

import msgspec

from models.errors import InputError
from models.events.types import Article, Click, Trade
from models.users.controls import Rule

FORMAT = 1
_ANY_FORMAT = re.compile(rb"\[(\d{1,3}),[\[{]")


class Foreign(InputError):
    """Another program wrote to an internal topic. A reader skips the record."""


class Refresh(msgspec.Struct, frozen=True, gc=False, array_like=True, tag="refresh"):
    """Asks the worker that owns a user to send their feed again."""

    user_id: str
    rule: Rule | None = None  # The cause, if a control: the owner may not have read it from `rules` yet.


# A record of `activity` or `overflow`: what arrived together for one user.
Arrivals = Sequence[Trade | Click | Refresh]

_json = msgspec.json.Encoder()
_articles = msgspec.json.Decoder(tuple[Literal[1], Article])
_activity = msgspec.json.Decoder(tuple[Literal[1], list[Trade | Click | Refresh]])
_rules = msgspec.json.Decoder(tuple[Literal[1], Rule])


def encode(payload: Article | Arrivals | Rule) -> bytes:
    return _json.encode((FORMAT, payload))


def keyed(records: Sequence[Arrivals]) -> tuple[list[bytes], list[bytes]]:
    """Their keys, which are the users' ids, and their values."""
    return [record[0].user_id.encode() for record in records], list(map(encode, records))


def rule_key(rule: Rule) -> bytes:
    """`rules` is compacted by arrival but decided by time, so only a repeat may replace a rule."""
    return _json.encode(rule)


def decode_article(value: bytes) -> Article:
    article: Article = _payload(_articles.decode, value)
    return article


def decode_activity(value: bytes) -> Arrivals:
    arrivals: Arrivals = _payload(_activity.decode, value)
    return arrivals


def decode_rule(value: bytes) -> Rule:
    rule: Rule = _payload(_rules.decode, value)
    return rule


def _payload(decode: Callable[[bytes], tuple[int, Any]], value: bytes) -> Any:
    try:
        return decode(value)[1]
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        # A newer worker's record is good data: stop short of it, so that an upgrade loses nothing.
        if (found := _ANY_FORMAT.match(value)) and int(found[1]) > FORMAT:
            raise InputError(f"is in record format {int(found[1])}: upgrade Tickerfeed here too") from None
        raise Foreign(f"is not a Tickerfeed record ({error})") from None
