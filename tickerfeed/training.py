"""What `train` and `evaluate` take from the settings."""

from collections.abc import Sequence
from pathlib import Path

from batch.recipe import Recipe
from models.events.files import Events, read_folder
from models.events.listings import Listings
from models.experiments.settings import rerankers_of
from models.graph.master import Master, load_funds, load_prices, read_master, with_relations
from models.graph.prices import Prices
from tickerfeed.settings import Settings


def recipe_from(settings: Settings, threads: int | None) -> Recipe:
    reranker = next(iter(rerankers_of(settings.experiments, settings.feed)), None)
    return Recipe(settings.linking, settings.embedding, settings.feed, settings.neural, threads, reranker)


def master_from(
    settings: Settings, securities: Path | None, relations: Path | None, funds: Sequence[Path] = ()
) -> Master | None:
    """Each file is the one given, else the one in the settings. None if there is none at all."""
    securities = securities or _path(settings.master.securities)
    relations = relations or _path(settings.master.relations)
    funds = funds or ([Path(settings.master.funds)] if settings.master.funds else [])
    if securities:
        master = read_master(securities, None, settings.master)
    elif relations or funds:
        master = settings.registry.live().graph.master
    else:
        return None
    if funds:
        master = master.with_funds(load_funds(funds, master.securities, settings.master))
    return with_relations(master, relations, settings.master) if relations else master


def prices_from(settings: Settings, prices: Path | None, master: Master | None) -> Prices | None:
    """The file given, else the one in the settings. Without a `master`, symbols are the live model's."""
    if not (prices := prices or _path(settings.master.prices)):
        return None
    master = master or settings.registry.live().graph.master
    return load_prices(prices, master.securities, settings.master)


def events_from(settings: Settings, folder: Path, master: Master | None) -> Events:
    """Without a `master`, symbols are the live model's, if there is one."""
    if master is None and settings.registry.live_version():
        master = settings.registry.live().graph.master
    return read_folder(folder, settings.events, Listings(master.securities if master else ()))


def _path(name: str | None) -> Path | None:
    return Path(name) if name else None
