"""What `train` and `evaluate` take from the settings."""

from pathlib import Path

from batch.training.recipe import Recipe
from models.graph.master import Master, read_master, with_relations
from tickerfeed.settings import Settings


def recipe_from(settings: Settings, threads: int | None) -> Recipe:
    return Recipe(settings.linking, settings.embedding, settings.feed, settings.neural, threads)


def master_from(settings: Settings, securities: Path | None, relations: Path | None) -> Master | None:
    """Each file is the one given, else the one in the settings. None if there is neither."""
    securities = securities or _path(settings.master.securities)
    relations = relations or _path(settings.master.relations)
    if securities:
        return read_master(securities, relations, settings.master)
    if relations:
        listed = settings.registry.live().graph.master.securities
        return with_relations(listed, relations, settings.master)
    return None


def _path(name: str | None) -> Path | None:
    return Path(name) if name else None
