"""Train on what came before a date, and replay what came after."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from batch.evaluation.replaying import Replayed, replay_clicks
from batch.recipe import Recipe
from models.errors import InputError
from models.events.files import Events
from models.events.times import rfc3339
from models.events.types import Log
from models.graph.core import CoreGraph
from models.graph.master import Master
from models.graph.prices import Prices
from models.news.linking.linker import Linker
from models.registry.model import Model
from models.users.controls import Controls

logger = logging.getLogger(__name__)

MOST_TRAININGS = 200


@dataclass(frozen=True)
class Experiment:
    graph: CoreGraph
    linker: Linker
    log: Log
    controls: Controls  # In force throughout.
    start: float

    @classmethod
    def prepare(
        cls, master: Master, events: Events, start: float, recipe: Recipe, prices: Prices | None = None
    ) -> "Experiment":
        """With `prices` there are alerts to measure, so the log need have no clicks."""
        controls = Controls(events.rules)
        usable = controls.for_training(events.log([]))
        if not prices and (not usable.clicks or usable.clicks[-1].at < start):
            found = (
                f"the last is at {rfc3339(usable.clicks[-1].at)}"
                if usable.clicks
                else "there are none at all"
            )
            raise InputError(f"there is no click at or after {rfc3339(start)} to test on: {found}")
        graph = CoreGraph.build(master, prices and prices.before(start))
        linker, articles = recipe.link_and_learn_importance(
            recipe.linker(graph, [story for story in events.news if story.published_at < start]),
            events.news,
            lambda linked: controls.for_training(replace(usable, articles=linked).before(start)),
            graph.prices,
        )
        return cls(graph, linker, replace(usable, articles=articles), controls, start)

    @property
    def has_test_clicks(self) -> bool:
        return any(click.at >= self.start for click in self.log.clicks[-1:])

    def run(
        self, recipe: Recipe, rankers: Sequence[str], retrain_days: float | None = None
    ) -> Iterator[tuple[str, Replayed]]:
        """The rankers share each training. Only a neural one adds a training of its own."""
        pasts = {moment: self._past(moment) for moment in self._training_times(retrain_days)}
        trained: dict[str | None, list[Model]] = {None: []}
        for moment, past in pasts.items():
            logger.info("training on what came before %s", rfc3339(moment))
            trained[None].append(recipe.base_model(self.graph, self.linker, past))
        for ranker in rankers:
            own = replace(recipe, feed=replace(recipe.feed, ranker=ranker))
            if own.feed.reranker not in trained:
                trained[own.feed.reranker] = list(map(own.with_reranker, trained[None], pasts.values()))
            (_, first), *swaps = zip(pasts, trained[own.feed.reranker], strict=True)
            logger.info("replaying with %s", ranker)
            yield (
                ranker,
                replay_clicks(first, own.feed, self.log, self.start, swaps=swaps, controls=self.controls),
            )

    def _past(self, moment: float) -> Log:
        return self.controls.for_training(self.log.before(moment))

    def _training_times(self, days: float | None) -> list[float]:
        """Every `days` from the start, but for those whose model would meet no click."""
        if days is None:
            return [self.start]
        step = days * 86400
        periods = {
            0,
            *((click.at - self.start) // step for click in self.log.clicks if click.at >= self.start),
        }
        if len(periods) > MOST_TRAININGS:
            raise InputError(
                f"--retrain-every {days:g} means {len(periods)} trainings; the most is {MOST_TRAININGS}"
            )
        return [self.start + period * step for period in sorted(periods)]
