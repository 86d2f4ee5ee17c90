"""`python -m tickerfeed.precompile [TARGET...]`: compile a worker's kernels into the installed package.

A kernel is compiled for the types that it is called with, so this serves a sample market as a worker would.
That runs the code, and so it can be done only for the targets that this CPU supports.
"""

import argparse
import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from models.precompiled import PRECOMPILED, numba_environment, runnable_targets


def main() -> None:
    runnable = runnable_targets()
    parser = argparse.ArgumentParser(prog="python -m tickerfeed.precompile")
    parser.add_argument("targets", nargs="*", default=runnable, help=f"default: {' '.join(runnable)}")
    targets = parser.parse_args().targets
    if others := set(targets) - set(runnable):
        parser.error(f"this CPU cannot run {', '.join(sorted(others))}")
    with TemporaryDirectory() as models:
        _train(Path(models))
        for target in targets:
            # numba reads its target once, so each needs a new process.
            os.environ.update(numba_environment(target, PRECOMPILED / target))
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                pool.submit(_serve, Path(models)).result()
            print(f"compiled for {target}", flush=True)


def _train(models: Path) -> None:
    from batch.recipe import Recipe
    from models.embedding.settings import EmbeddingSettings
    from models.graph.core import CoreGraph
    from models.graph.master import read_master
    from models.graph.settings import MasterSettings
    from models.news.linking.settings import LinkingSettings
    from models.ranking.scoring.neural.settings import NeuralSettings
    from models.ranking.settings import FeedSettings
    from models.registry.registry import Registry
    from tickerfeed.sample import RELATIONS, SECURITIES, simulate

    master = read_master(SECURITIES, RELATIONS, MasterSettings())
    graph = CoreGraph.build(master, None)
    events = simulate(
        master, users=20, articles=40, trades=100, clicks=100, start=time.time() - 7200, hours=1
    )
    recipe = Recipe(
        LinkingSettings(tagger=False), EmbeddingSettings(walks=1), FeedSettings(), NeuralSettings()
    )
    linker = recipe.linker(graph, events.news)
    Registry(models).publish(recipe.model(graph, linker, events.log(linker.link(events.news))))


def _serve(models: Path) -> None:
    from models.alerts.policy import AlertPolicy
    from models.alerts.replay import AlertReplay
    from models.alerts.settings import AlertSettings
    from models.experiments.assignment import NO_EXPERIMENTS
    from models.ranking.settings import FeedSettings
    from models.registry.registry import Registry
    from models.replay import Replay, in_time_order
    from streams.feeds.encoding import FeedEncoder
    from streams.serving.warmup import warmed
    from tickerfeed.sample import simulate

    model = warmed(Registry(models).live(), FeedSettings(), NO_EXPERIMENTS)
    start = time.time() - 3600
    events = simulate(model.graph.master, users=20, articles=40, trades=100, clicks=100, start=start, hours=1)
    replay = Replay(model, FeedSettings())
    alerting = AlertReplay(replay, AlertPolicy(AlertSettings(level="all"), "UTC"))
    list(alerting.play(in_time_order(events.log(model.linker.link(events.news)))))
    replay.swap(model)
    FeedEncoder().encode(replay.feeds(list(replay.profiles)), seq=0)


if __name__ == "__main__":
    main()
