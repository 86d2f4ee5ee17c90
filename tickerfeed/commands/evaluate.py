"""`tickerfeed evaluate`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from models.errors import InputError
from models.ranking.settings import RANKERS, RERANKERS


def evaluate(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Holds news.jsonl, trades.jsonl and clicks.jsonl.")
    ],
    test_from: Annotated[
        str, typer.Option(metavar="DATE", help="Train on what came before, and test on the rest.")
    ],
    securities: Annotated[
        Path | None, typer.Option(help="The master. Default: the one in the settings.")
    ] = None,
    relations: Annotated[Path | None, typer.Option(help="Edges to add to the master's graph.")] = None,
    prices: Annotated[
        Path | None,
        typer.Option(help="Daily closes, to learn from and to judge alerts by. Default: as for the master."),
    ] = None,
    ranker: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Repeat it to compare the first with the others; `all` is every one that is not neural."
            " Default: the one in the settings, newest and trending.",
        ),
    ] = None,
    retrain_every: Annotated[
        float | None, typer.Option(metavar="DAYS", help="Retrain during the test.")
    ] = None,
    search: Annotated[
        bool, typer.Option("--search", help="Choose p, q and trim on data before DATE.")
    ] = False,
    paper: Annotated[bool, typer.Option("--paper", help="Also run the INNR paper's protocol.")] = False,
    feeds: Annotated[Path | None, typer.Option(metavar="OUT", help="Write the first ranker's feeds.")] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write an HTML report with plots.")
    ] = None,
    threads: Annotated[
        int | None, typer.Option(min=1, help="With 1, a run repeats exactly. Default: all.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")] = False,
) -> None:
    """Measure rankers on your own log, by the feed that each user had just before each click.

    With prices, it also measures alerts by what their stocks then did.
    """
    from batch.evaluation import evaluate as evaluation
    from batch.evaluation.alerts import alert_quality
    from batch.evaluation.experiment import Experiment
    from batch.evaluation.page import page_of
    from models.alerts.policy import AlertPolicy
    from tickerfeed.settings import load_settings
    from tickerfeed.stored_rules import read_under_rules
    from tickerfeed.training import master_from, prices_from, recipe_from

    settings = load_settings()
    rankers = _rankers(ranker or [settings.feed.ranker, "newest", "trending"])
    start = _moment(test_from, settings.events.time_zone)
    if retrain_every is not None and not 0 < retrain_every < float("inf"):
        raise InputError("--retrain-every must be a number of days above 0")
    for out in filter(None, (feeds, report)):  # Now, and not after an hour of training.
        if out.is_dir() or not os.access(out if out.exists() else out.parent, os.W_OK):
            raise InputError(f"{out}: cannot write a file there")
    if (master := master_from(settings, securities, relations)) is None:
        raise InputError("give the master with --securities FILE")

    recipe = recipe_from(settings, threads)
    # A correction is knowledge of the future.
    events = read_under_rules(folder, settings, master, corrected=False)
    closes = prices_from(settings, prices, master)
    experiment = Experiment.prepare(master, events, start, recipe, closes)
    policy = AlertPolicy(settings.alerts, settings.market_time_zone)
    alerts = alert_quality(experiment, recipe, policy, closes) if closes else None
    found, feed_lines = evaluation.without_feeds(experiment, recipe), b""
    if experiment.has_test_clicks:
        found, replayed = evaluation.evaluate(
            experiment, recipe, rankers, retrain_days=retrain_every, tune=search, paper=paper
        )
        feed_lines = evaluation.feed_lines(replayed) if feeds else b""
    found = replace(found, alerts=alerts)
    if feeds:
        feeds.write_bytes(feed_lines)
    if report:
        report.write_text(page_of(found, folder.resolve().name), "utf-8", "replace")
    print(found.as_json().decode() if as_json else "\n\n".join([found.summary, *map(str, found.tables())]))


def _rankers(names: list[str]) -> list[str]:
    plain = [name for name in RANKERS if name.removeprefix("default+") not in RERANKERS]
    chosen = [each for name in names for each in (plain if name == "all" else [name])]
    if unknown := [name for name in chosen if name not in RANKERS]:
        raise InputError(f"there is no ranker {unknown[0]!r}; the choices are all, {', '.join(RANKERS)}")
    return list(dict.fromkeys(chosen))


def _moment(text: str, zone: str) -> float:
    from zoneinfo import ZoneInfo

    from models.events.times import seconds

    try:
        return seconds(text, ZoneInfo(zone))
    except InputError as error:
        raise InputError(f"--test-from {text!r} is {error}; write it as 2026-03-02") from None
