"""Builds a linker from the master and the news."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from models.events.types import News
from models.linking.linker import Linker
from models.linking.settings import LinkingSettings

if TYPE_CHECKING:
    from models.graph.core import CoreGraph


def train_linker(
    graph: "CoreGraph",
    news: Sequence[News],
    settings: LinkingSettings,
    *,
    labelled: Path | None = None,
    previous: Linker | None = None,
    threads: int | None = None,
    seed: int = 0,
) -> Linker:
    names = {id.partition(":")[2]: id for id in graph.ids if id.startswith(("industry:", "concept:"))}
    for security in graph.master.securities:
        code = security.symbol if security.symbol[0].isdigit() else f"${security.symbol}"
        for name in (security.name, security.company, code, *security.aliases):
            names[name] = f"stock:{security.symbol}"
    return Linker(graph, {name: entity for name, entity in names.items() if name and len(name) > 1})
