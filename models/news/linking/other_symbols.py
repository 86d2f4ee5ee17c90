"""What restrictions need of a linker, so that they hold for a stock that the master lacks."""

from collections import defaultdict
from collections.abc import Container, Set

from models.events.types import Article, News
from models.news.linking.codes import MARKED, find_any_codes
from models.news.linking.name_index import NameIndex


def other_symbols(
    story: News, text: str, entities: Container[str], master: Container[str]
) -> tuple[str, ...]:
    """Symbols that are written as such, and those that an earlier linker found and this one cannot."""
    symbols = [
        code.entities[0]
        for code in find_any_codes(text)
        if code.score >= MARKED or (code.score > 0 and code.entities[0] not in master)
    ]
    if isinstance(story, Article):
        stocks = (entity.removeprefix("stock:") for entity in story.entities if entity.startswith("stock:"))
        symbols += (symbol for symbol in (*stocks, *story.other_symbols) if symbol not in master)
    return tuple(symbol for symbol in dict.fromkeys(symbols) if f"stock:{symbol}" not in entities)


def plain_names(index: NameIndex, symbols: Set[str]) -> dict[str, tuple[str, ...]]:
    """The spellings that mean each stock with no help from their context."""
    stocks, found = {f"stock:{symbol}" for symbol in symbols}, defaultdict(list)
    for name, *_ in index.names.values():
        for stock in stocks.intersection(name.entities) if name.prior > 0 and not name.common else ():
            found[stock.removeprefix("stock:")].append(name.spelling)
    return {symbol: tuple(sorted(spellings)) for symbol, spellings in found.items()}
