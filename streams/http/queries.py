"""From the parameters that lists share to what the pipeline is asked for."""

import time

from msgspec import UNSET, json

from models.engine import Engine
from models.errors import InputError
from models.news.text.language import primary_language
from models.ranking.narrowing import InLanguageFilter, SourceFilter
from models.ranking.request import Filter
from streams.http.errors import RequestError, bad_parameter
from streams.http.parameters import ListParameters


def filters_of(given: ListParameters) -> tuple[Filter, ...]:
    filters: list[Filter] = []
    if given.source is not UNSET:
        filters.append(SourceFilter(frozenset(given.source)))
    if given.language is not UNSET:
        filters.append(InLanguageFilter(frozenset(map(primary_language, given.language))))
    return tuple(filters)


def scope_of(given: ListParameters, surface: str, user_id: str, subject: str = "") -> bytes:
    """What must stay the same from page to page."""
    return json.encode((surface, user_id, subject, sorted(given.source or ()), sorted(given.language or ())))


def listed_symbol(engine: Engine, text: str, market: str | None, *, in_path: bool = True) -> str:
    """The symbol under which the live model lists the stock, which a rename may have left behind."""
    try:
        symbol = engine.model.graph.master_listings.symbol(text, market=market)
    except InputError as error:
        raise bad_parameter("symbol", str(error)) from None
    lists = engine.model.graph.lists
    if lists(symbol):
        return symbol
    if stand_in := engine.controls.corporate_actions.stand_ins(lists, time.time()).get(symbol):
        return stand_in
    cause = f"the live model's master has no {symbol}"
    raise RequestError(404, cause) if in_path else bad_parameter("symbol", cause)
