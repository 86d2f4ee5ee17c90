"""Events as producers write them. The decoder checks against these, and schemas/ is made from them."""

from typing import Annotated, get_args

from msgspec import Meta, Struct

from models.events.types import Action, Side

MAX_RECORD_BYTES = 512 * 1024
MAX_SECONDS_AHEAD = 300.0
MAX_ID_LENGTH = 512

Id = Annotated[str, Meta(max_length=MAX_ID_LENGTH)] | int | float
Time = Annotated[str | int | float, Meta(description="RFC 3339, RFC 2822, or Unix seconds or milliseconds")]
Symbol = Annotated[str | int, Meta(examples=["AAPL", "600519.SH", "0700.HK"])]
# Plain strings to the decoder: msgspec's message for a wrong choice would repeat the value.
SideWord = Annotated[str | int, Meta(extra_json_schema={"enum": list(get_args(Side))})]
ActionWord = Annotated[str, Meta(extra_json_schema={"enum": list(get_args(Action))})]


class NewsRecord(Struct, gc=False):
    """A story. A second record with its id corrects it, and one with `retracted` withdraws it for good."""

    id: Id | None = None
    published_at: Time | None = None
    title: str | None = None
    body: str | None = None
    tickers: list[Symbol | None] | str | None = None
    url: str | None = None
    source: str | None = None
    updated_at: Time | None = None
    retracted: bool | None = None


class TradeRecord(Struct, gc=False):
    """A user bought, sold or began to watch a stock. With an id, a repeat counts once."""

    user_id: Id
    symbol: Symbol
    side: SideWord
    at: Time
    quantity: float | str | None = None
    id: Id | None = None


class ClickRecord(Struct, gc=False):
    """A user opened a story. With an id, a repeat counts once."""

    user_id: Id
    article_id: Id
    at: Time
    id: Id | None = None


class ControlRecord(Struct, gc=False):
    """A compliance control: restrict and unrestrict name a symbol, and the others a user."""

    action: ActionWord
    symbol: Symbol | None = None
    user_id: Id | None = None
    at: Time | None = None
