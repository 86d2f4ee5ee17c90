"""The records of the internal topics. Each is JSON: `[format version, payload, ...]`."""

import re
from collections.abc import Callable, Sequence
from typing import Literal, TypeVar

import msgspec

from models.errors import InputError
from models.events.types import Activity, Article, Rule

Record = TypeVar("Record")

FORMAT = 2  # It added kinds of event and of rule. Format 1 reads as it is.
_ANY_FORMAT = re.compile(rb"\[(\d{1,3}),[\[{]")


class Foreign(InputError):
    """Another program wrote to an internal topic. A reader skips the record."""


class Refresh(msgspec.Struct, frozen=True, gc=False, array_like=True, tag="refresh"):
    """Asks the worker that owns a user to send their feed again."""

    user_id: str
    rule: Rule | None = None  # The cause, if a control: the owner may not have read it from `rules` yet.


# A record of `activity` or `overflow`: what arrived together for one user.
Arrivals = Sequence[Activity | Refresh]

_json = msgspec.json.Encoder()
_articles = msgspec.json.Decoder(tuple[Literal[1, 2], Article])
_activity = msgspec.json.Decoder(list[int | Activity | Refresh])
_rules = msgspec.json.Decoder(tuple[Literal[1, 2], Rule])


def encode(*payloads: Article | Activity | Refresh | Rule) -> bytes:
    return _json.encode((FORMAT, *payloads))


def keyed(records: Sequence[Arrivals]) -> tuple[list[bytes], list[bytes]]:
    """Their keys, which are the users' ids, and their values."""
    return [record[0].user_id.encode() for record in records], [encode(*record) for record in records]


def rule_key(rule: Rule) -> bytes:
    """`rules` is compacted by arrival but decided by time, so only a repeat may replace a rule."""
    return _json.encode(rule)


def decode_article(value: bytes) -> Article:
    return _checked(_articles.decode, value)[1]


def decode_activity(value: bytes) -> Arrivals:
    return _checked(_arrivals, value)


def decode_rule(value: bytes) -> Rule:
    return _checked(_rules.decode, value)[1]


def _arrivals(value: bytes) -> Arrivals:
    record = _activity.decode(value)
    events = [each for each in record if not isinstance(each, int)]
    if len(events) != len(record) - 1 or record[0] not in (1, FORMAT):
        raise msgspec.ValidationError(f"Expected {FORMAT} and then events")
    return events


def _checked(decode: Callable[[bytes], Record], value: bytes) -> Record:
    try:
        return decode(value)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        # A newer worker's record is good data: stop short of it, so that an upgrade loses nothing.
        if (found := _ANY_FORMAT.match(value)) and int(found[1]) > FORMAT:
            raise InputError(f"is in record format {int(found[1])}: upgrade Tickerfeed here too") from None
        raise Foreign(f"is not a Tickerfeed record ({error})") from None
