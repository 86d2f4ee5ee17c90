"""Events as producers write them. The decoder checks against these, and schemas/ is made from them."""

from typing import Annotated, Any, get_args

from msgspec import Meta, Struct

from models.events.types import Action, Level, Priority, Side

MAX_RECORD_BYTES = 512 * 1024
MAX_SECONDS_AHEAD = 300.0
MAX_ID_LENGTH = 512
MAX_SHOWN = 200  # Stories in one impression.
USER_ACTIONS = ("mute", "unmute", "preferences")  # These go to the user's profile, and become no rule.

Id = Annotated[str, Meta(max_length=MAX_ID_LENGTH)] | int | float
Time = Annotated[
    str | int | float, Meta(description="RFC 3339, Unix time, or a form in docs/reference/events.md")
]
Symbol = Annotated[str | int, Meta(examples=["AAPL", "600519.SH", "0700.HK"])]
# Plain strings to the decoder: msgspec's message for a wrong choice would repeat the value.
SideWord = Annotated[str | int, Meta(extra_json_schema={"enum": list(get_args(Side))})]
ActionWord = Annotated[str, Meta(extra_json_schema={"enum": [*get_args(Action), *USER_ACTIONS]})]
LevelWord = Annotated[str, Meta(extra_json_schema={"enum": [*get_args(Level), ""]})]
# Hints are of any type to the decoder: an event is not lost for one that cannot be read.
PriorityHint = Annotated[Any, Meta(extra_json_schema={"enum": [*get_args(Priority), None]})]
TextHint = Annotated[Any, Meta(extra_json_schema={"type": ["string", "null"]})]
Ticker = Annotated[Any, Meta(extra_json_schema={"type": ["string", "number", "null"]})]
MoneyHint = Annotated[Any, Meta(extra_json_schema={"type": ["number", "string", "null"]})]


class NewsRecord(Struct, gc=False):
    """A story. A second record with its id corrects it, and one with `retracted` withdraws it for good."""

    id: Id | None = None
    published_at: Time | None = None
    title: str | None = None
    body: str | None = None
    tickers: list[Ticker] | str | float | None = None
    url: str | None = None
    source: str | None = None
    updated_at: Time | None = None
    retracted: bool | int | str | None = None
    priority: PriorityHint = None
    language: TextHint = None
    entitlement: Id | None = None


NEWS_FORMS: tuple[dict[str, Any], ...] = (
    {"required": ["id", "published_at", "title"]},
    {"required": ["id", "retracted"], "properties": {"retracted": {"const": True}}},
)


class TradeRecord(Struct, gc=False):
    """A user traded a stock, or began or ceased to watch it. With an id, a repeat counts once."""

    user_id: Id
    symbol: Symbol
    side: SideWord
    at: Time
    quantity: float | str | None = None
    id: Id | None = None
    price: MoneyHint = None
    exchange: TextHint = None
    isin: TextHint = None
    currency: TextHint = None


class PositionRecord(Struct, gc=False):
    """A negative quantity is short. The value is that of the whole position."""

    symbol: Symbol
    quantity: float | str
    value: MoneyHint = None
    exchange: TextHint = None
    isin: TextHint = None
    currency: TextHint = None


class PositionsRecord(Struct, gc=False):
    """A user's whole account as of `at`. A stock that it lacks is flat."""

    user_id: Id
    at: Time
    positions: list[PositionRecord]


class ClickRecord(Struct, gc=False):
    """A user opened a story. With an id, a repeat counts once."""

    user_id: Id
    article_id: Id
    at: Time
    id: Id | None = None
    feed_id: Id | None = None


class ImpressionRecord(Struct, gc=False):
    """A user had these stories on their screen, from the top. With an id, a repeat counts once."""

    user_id: Id
    article_ids: Annotated[list[Id], Meta(max_length=MAX_SHOWN)] | str
    at: Time
    feed_id: Id | None = None
    id: Id | None = None


class ControlRecord(Struct, gc=False):
    """A control by compliance, an editor or a user. A field that its action does not take is refused."""

    action: ActionWord
    symbol: Symbol | None = None
    user_id: Id | None = None
    at: Time | None = None
    to: Symbol | None = None
    ratio: Annotated[float | str, Meta(examples=[4, 0.1, "1/3"])] | None = None
    article_id: Id | None = None
    source: Annotated[str, Meta(max_length=MAX_ID_LENGTH)] | None = None
    until: Time | None = None
    alerts: LevelWord | None = None
    daily_cap: int | float | str | None = None
    quiet_hours: Annotated[str, Meta(examples=["22:00-07:30", ""])] | None = None
    time_zone: Annotated[str, Meta(examples=["Asia/Shanghai"])] | None = None
    languages: list[str] | str | None = None
    entitlements: list[Id] | str | None = None


MUTE_TARGETS = ("symbol", "source", "article_id")  # A mute has exactly one.
PREFERENCE_FIELDS = ("alerts", "daily_cap", "quiet_hours", "time_zone", "languages", "entitlements")

# For each action, the fields that it needs and those that it may have.
ACTION_FIELDS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "restrict": (("symbol",), ("at",)),
    "unrestrict": (("symbol",), ("at",)),
    "opt_out": (("user_id",), ("at",)),
    "opt_in": (("user_id",), ("at",)),
    "erase": (("user_id",), ("at",)),
    "split": (("symbol", "ratio", "at"), ()),
    "rename": (("symbol", "to", "at"), ("ratio",)),
    "pin": (("article_id",), ("at", "until", "symbol")),
    "unpin": (("article_id",), ("at", "symbol", "until")),
    "mute": (("user_id",), ("at", *MUTE_TARGETS)),
    "unmute": (("user_id",), ("at", *MUTE_TARGETS)),
    "preferences": (("user_id",), ("at", *PREFERENCE_FIELDS)),
}
_ONE_TARGET = {
    "oneOf": [
        {"required": [name], "properties": {name: {"not": {"enum": [None, ""]}}}} for name in MUTE_TARGETS
    ]
}
_CHOICES: dict[str, dict[str, Any]] = {
    "mute": _ONE_TARGET,
    "unmute": _ONE_TARGET,
    "preferences": {"anyOf": [{"required": [name]} for name in PREFERENCE_FIELDS]},
}
# Ignoring one of these would apply a control more widely than its sender meant.
REFUSED_FIELDS = {
    action: [name for name in ControlRecord.__struct_fields__ if name not in ("action", *needed, *optional)]
    for action, (needed, optional) in ACTION_FIELDS.items()
}
CONTROL_FORMS: tuple[dict[str, Any], ...] = tuple(
    {
        "required": list(needed),
        "properties": {
            "action": {"const": action},
            **{name: {"enum": [None, ""]} for name in REFUSED_FIELDS[action]},
        },
        **_CHOICES.get(action, {}),
    }
    for action, (needed, _) in ACTION_FIELDS.items()
)
