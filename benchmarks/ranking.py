"""What the graph vectors add to the default ranker, and what its candidate stage costs.

These figures guide settings, so they come from the months before each log's test date.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

import numpy as np

from batch.evaluation.experiment import Experiment
from batch.evaluation.replaying import replay_clicks
from batch.evaluation.scores import Outcomes, estimate
from benchmarks.measure import print_table
from benchmarks.streaming.market import Market
from models.arrays import Floats
from models.embedding.space import Space
from models.embedding.whole_graph import train_space, unit
from models.events.files import read_folder
from models.events.types import Log
from models.graph.co_mentions import NO_CO_MENTIONS
from models.graph.core import CoreGraph
from models.graph.master import read_master
from models.news.linking.settings import LinkingSettings
from models.ranking.features.vectors import VectorFeatures
from models.ranking.request import Candidates, Context
from models.ranking.settings import FeedSettings
from models.replay import Replay
from tickerfeed.settings import Settings
from tickerfeed.training import recipe_from

PERIODS = {"stocknet": ("2014-12-01", "2015-04-01"), "deskdrop": ("2016-07-01", "2016-08-01")}


def run(data: Path, quick: bool) -> None:
    for name in list(PERIODS)[: 1 if quick else None]:
        _on_log(
            data / name,
            *(datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp() for day in PERIODS[name]),
        )
    _overlap_in_a_large_window()


def _on_log(folder: Path, start: float, end: float) -> None:
    settings = Settings()
    recipe = replace(recipe_from(settings, 1), linking=LinkingSettings(tagger=False))
    master = read_master(folder / "securities.csv", None, settings.master)
    experiment = Experiment.prepare(master, read_folder(folder, settings.events), start, recipe)
    log = experiment.log.before(end)

    def train():
        return recipe.base_model(experiment.graph, experiment.linker, log.before(start))

    def play(model, ranker: str = "default") -> Outcomes:
        return replay_clicks(model, FeedSettings(ranker=ranker), log, start).outcomes

    model = train()
    default = play(model)
    rows = [_row("Whole graph (the default)", default, default, play(model, "innr"))]
    for label, change in VARIANTS.items():
        with change():
            other = train()
            rows.append(
                _row(label, play(other), default, None if "interest" in label else play(other, "innr"))
            )
    with _whole_window():
        rows.append(_row("No candidate stage", play(model), default, None))
    print_table(
        f"nDCG@10 on {folder.name}", ["", "all", "warm", "against the default", "cosine alone, warm"], rows
    )


def _row(label: str, ours: Outcomes, default: Outcomes, cosine: Outcomes | None) -> list[object]:
    change = estimate(ours.gains - default.gains, ours.users)
    alone = cosine.gains[cosine.warm].mean() if cosine else ""
    interval = f"{change.value:+.4f} ({change.low:+.4f} to {change.high:+.4f})"
    return [label, ours.gains.mean(), ours.gains[ours.warm].mean(), interval, alone]


def _overlap_in_a_large_window() -> None:
    market, users = Market.simulated(), 300
    events = [*market.articles, *market.history(users, each=12)]

    def feeds():
        replay = Replay(market.model, FeedSettings())
        for event in events:
            replay.add(event)
        return replay.feeds(list(replay.profiles)).keys

    staged = feeds()
    with _whole_window(len(market.articles)):
        whole = feeds()
    shared = np.mean([np.isin(ours, best).mean() for ours, best in zip(staged, whole, strict=True)])
    print(
        f"\nOf the top 10 among {len(market.articles):,} simulated articles, the candidates give {shared:.1%}"
    )


def _whole_window(articles: int = 5000):
    return patch("models.ranking.surfaces.CANDIDATES_PER_ITEM", articles // 10)


def _core_only(graph: CoreGraph, log: Log, *arguments, **options) -> Space:
    return train_space(replace(graph, co_mentions=NO_CO_MENTIONS), Log(), *arguments, **options)


def _no_vectors(*arguments, **options) -> Space:
    space = _core_only(*arguments, **options)
    return replace(space, entities=np.zeros_like(space.entities))


def _co_mentions(graph: CoreGraph, log: Log, *arguments, **options) -> Space:
    return train_space(graph, Log(), *arguments, **options)


def _several_interests(_: VectorFeatures, context: Context, candidates: Candidates, out: Floats) -> None:
    """The cosine to the nearest of a user's five strongest interests, in place of that to their mean."""
    index = context.window.index
    strongest = context.users.interests.interests["entity"][:5]  # A replay asks about one user at a time.
    cosines = index.vectors[candidates.rows] @ unit(index.space.entities[strongest]).T
    out[0] = cosines.max(axis=1) if len(strongest) else 0


VARIANTS: dict[str, Callable[[], AbstractContextManager]] = {
    "No vectors": lambda: patch("models.training.train_space", _no_vectors),
    "Core only": lambda: patch("models.training.train_space", _core_only),
    "Core and co-mention edges": lambda: patch("models.training.train_space", _co_mentions),
    "Whole graph, five interests": lambda: patch.object(VectorFeatures, "compute", _several_interests),
}
