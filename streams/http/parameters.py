"""The query parameters of each route. These types both check requests and make the OpenAPI description."""

from functools import cache
from typing import Annotated, TypeVar, get_args, get_origin

import msgspec
from aiohttp import web
from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import FieldInfo

from streams.http.errors import bad_parameter

Limit = Annotated[int, Meta(ge=1, le=100, description="From 1 to 100: the most items to give.")]
Cursor = Annotated[
    str, Meta(min_length=1, max_length=4000, description="The `next` of the page before, unchanged.")
]
Sources = Annotated[
    list[Annotated[str, Meta(min_length=1, max_length=1000)]],
    Meta(max_length=50, description="A source's name, in any case. Repeat it for up to 50."),
]
Languages = Annotated[
    list[Annotated[str, Meta(pattern=r"^[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8}){0,4}$")]],
    Meta(max_length=50, description="A language's tag, such as `en` or `zh`. Repeat it for up to 50."),
]
UserId = Annotated[str, Meta(min_length=1, description="The user whose entitlements and mutes apply.")]
Symbol = Annotated[
    str, Meta(min_length=1, max_length=64, description="A stock, in any spelling that a trade may use.")
]
SearchText = Annotated[
    str, Meta(pattern=r"\S", max_length=200, description="A symbol, a name or words: up to 200 characters.")
]


class Parameters(Struct, kw_only=True):
    """Those of a route that takes none."""


class ListParameters(Parameters, kw_only=True):
    limit: Limit | UnsetType = UNSET
    cursor: Cursor | UnsetType = UNSET
    source: Sources | UnsetType = UNSET
    language: Languages | UnsetType = UNSET


class FeedParameters(ListParameters, kw_only=True):
    symbol: Symbol | UnsetType = UNSET


class SharedListParameters(ListParameters, kw_only=True):
    user_id: UserId | UnsetType = UNSET


class SearchParameters(SharedListParameters, kw_only=True):
    q: SearchText


class ArticleParameters(Parameters, kw_only=True):
    user_id: UserId | UnsetType = UNSET


class RelatedStockParameters(ArticleParameters, kw_only=True):
    limit: Limit = 10


Parsed = TypeVar("Parsed", bound=Parameters)


def parse(kind: type[Parsed], request: web.Request) -> Parsed:
    """Raises a 400 that names the parameter at fault."""
    known, query, values = _parameters(kind), request.query, {}
    for name in dict.fromkeys(query):
        if name not in known:
            raise bad_parameter(
                name[:100], f"no such parameter; this route takes {', '.join(known) or 'none'}"
            )
        field, given = known[name], query.getall(name)
        if len(given) > 1 and not field.repeats:
            raise bad_parameter(name, "it is given more than once")
        try:
            values[name] = msgspec.convert(given if field.repeats else given[0], field.type, strict=False)
        except msgspec.ValidationError:
            raise bad_parameter(name, f"not a valid value. {field.description}") from None
    for name, field in known.items():
        if field.required and name not in values:
            raise bad_parameter(name, f"it is missing. {field.description}")
    return kind(**values)


class _Parameter:
    def __init__(self, field: FieldInfo) -> None:
        self.type = field.type if get_origin(field.type) is Annotated else get_args(field.type)[0]
        plain, meta = get_args(self.type)
        self.repeats, self.description = get_origin(plain) is list, meta.description
        self.required = field.required


@cache
def _parameters(kind: type[Parameters]) -> dict[str, _Parameter]:
    return {field.name: _Parameter(field) for field in msgspec.structs.fields(kind)}
