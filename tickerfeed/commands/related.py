"""`tickerfeed related`."""

from typing import Annotated

import typer


def related(
    symbols: Annotated[
        list[str] | None, typer.Argument(metavar="[SYMBOL]...", help="Default: every stock.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, help="Neighbours for each stock.")] = 10,
) -> None:
    """Print the stocks nearest to each stock in the live model, with the reason for each."""
    import msgspec

    from models.embedding.related import RelatedStocks
    from models.errors import InputError
    from tickerfeed.settings import load_settings

    settings = load_settings()
    model = settings.registry.live()
    stocks = RelatedStocks(model.graph, model.space)
    wanted = [model.graph.master_listings.symbol(text) for text in symbols or ()]
    if unknown := [symbol for symbol in wanted if symbol not in stocks]:
        raise InputError(f"the live model's master has no {', '.join(unknown)}")
    for symbol in wanted or stocks.symbols:
        print(msgspec.json.encode({"symbol": symbol, "related": stocks.of(symbol, limit)}).decode())
