"""The nightly job: load, build, train, gate, publish."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

from batch.archive.archive import Archive
from batch.archive.stored import with_stored_rules
from batch.recipe import Recipe
from batch.settings import BatchSettings
from batch.training.gate import Gate
from batch.training.loading import training_events
from batch.training.unknown_report import write_unknown_companies
from models.errors import InputError
from models.events.files import Events
from models.events.types import Log, Rule
from models.graph.core import CoreGraph
from models.graph.master import Master
from models.graph.prices import Prices
from models.news.linking.linker import Linker
from models.registry.manifest import DataRange, Manifest
from models.registry.model import Model
from models.registry.registry import Registry
from models.storage.errors import retry_in_outage
from models.storage.location import Location
from models.storage.writing import locked
from models.users.controls import Controls

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class NightlyJob:
    home: Location
    recipe: Recipe
    settings: BatchSettings
    master: Master | None = None  # Else the live model's.
    events: Events | None = None  # Else the archive's.
    labelled: Path | None = None
    force: bool = False  # Skip the comparisons with the live model.
    rules: Sequence[Rule] = ()  # Beside those of the archive and the events.
    prices: Prices | None = None  # Else the live model's.

    def run(self) -> Manifest:
        """Returns what the registry recorded, whether the model was promoted or refused."""
        registry = Registry(self.home / "models")
        # Runs take turns, so that each is judged against the model that it would replace.
        with locked(registry.folder, ".training"):
            live = _live_model(registry)
            master, events, controls = self._load(live)
            graph, linker, log = self._build(master, events, controls, live)

            gate = Gate(None if self.force else live, self.recipe.feed, self.settings)
            verdict = gate.judge(master, log, train=partial(self.recipe.model, graph, linker))
            manifest = Manifest(
                reason=verdict.reason,
                failed_check=verdict.failed_check,
                scores=verdict.scores,
                data=_range_of(master, log),
                settings=asdict(self.recipe),
                linker=linker.summary,
            )
            if verdict.model:
                retry_in_outage(partial(write_unknown_companies, self.home / "reports", linker, log.articles))
                version = retry_in_outage(partial(registry.publish, verdict.model, manifest))
                logger.info("model %s is live, and %s", version, verdict.reason)
            else:
                version = retry_in_outage(partial(registry.refuse, manifest))
                logger.error("candidate %s was %s", version, verdict.reason)
            manifest = retry_in_outage(partial(registry.manifest, version))
            retry_in_outage(partial(registry.prune, self.settings.models_kept, self.settings.model_days))
            return manifest

    def _load(self, live: Model | None) -> tuple[Master, Events, Controls]:
        master = self.master or (live.graph.master if live else None)
        if master is None:
            raise InputError(
                "the first model needs a master: give --securities FILE, or set [master] securities"
            )
        if not master.funds and (earlier := _same_market(live, master)):
            master = master.with_funds(earlier.master.funds)
        events = self.events or training_events(Archive(self.home / "archive"), self.settings, self.rules)
        return master, events, Controls(with_stored_rules(events, self.home, self.rules).rules)

    def _build(
        self, master: Master, events: Events, controls: Controls, live: Model | None
    ) -> tuple[CoreGraph, Linker, Log]:
        """The core graph, a linker for it, and the history that may be learned from, linked afresh."""
        earlier = _same_market(live, master)
        graph = CoreGraph.build(master, self.prices or (earlier.prices if earlier else None))
        news = [story for story in events.news if story.id not in controls.retracted]
        linker = self.recipe.linker(graph, news, self.labelled, live.linker if live else None)
        usable = controls.for_training(events.log([]))
        linker, articles = self.recipe.link_and_learn_importance(
            linker,
            news,
            lambda linked: replace(usable, articles=linked),
            graph.prices,
            live.linker if live and earlier else None,
        )
        return graph, linker, replace(usable, articles=articles)


def _live_model(registry: Registry) -> Model | None:
    try:
        return registry.live()
    except InputError:
        return None


def _same_market(live: Model | None, master: Master) -> CoreGraph | None:
    """The live model's graph, whose funds and prices stand until replaced, unless it is another market's."""
    symbols = {security.symbol for security in master.securities}
    return (
        live.graph if live and any(each.symbol in symbols for each in live.graph.master.securities) else None
    )


def _range_of(master: Master, log: Log) -> DataRange:
    times = log.end_times()
    counts = len(master.securities), len(log.articles), len(log.trades), len(log.clicks)
    return DataRange(min(times, default=None), max(times, default=None), *counts)
