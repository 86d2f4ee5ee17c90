"""`tickerfeed train`."""

import json
from pathlib import Path
from typing import Annotated

import typer

REFUSED = 3


def train(
    securities: Annotated[
        Path | None, typer.Option(help="The master. Default: the one in the settings, else the live model's.")
    ] = None,
    relations: Annotated[Path | None, typer.Option(help="Edges to add to the master's graph.")] = None,
    prices: Annotated[
        Path | None, typer.Option(help="Daily closes: date,symbol,close. Default: as for the master.")
    ] = None,
    funds: Annotated[
        list[Path] | None,
        typer.Option(help="Funds' holdings: fund,symbol,weight, an issuer's file or a folder. Repeatable."),
    ] = None,
    data: Annotated[
        Path | None, typer.Option(help="A folder of event files to use instead of the archive.")
    ] = None,
    labelled: Annotated[Path | None, typer.Option(help="Labelled mentions for the tagger.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Do not compare with the live model.")] = False,
) -> None:
    """Run the nightly job once: train, gate and publish. Exits with 3 if the gate refuses."""
    from batch.training.nightly import NightlyJob
    from tickerfeed.settings import load_settings
    from tickerfeed.stored_rules import unarchived_rules
    from tickerfeed.training import events_from, master_from, prices_from, recipe_from

    settings = load_settings()
    master = master_from(settings, securities, relations, funds or ())
    manifest = NightlyJob(
        settings.home,
        recipe_from(settings, settings.batch.threads or None),
        settings.batch,
        master,
        events_from(settings, data, master) if data else None,
        labelled,
        force,
        unarchived_rules(settings),
        prices_from(settings, prices, master),
    ).run()
    print(json.dumps({"version": manifest.version, "promoted": manifest.promoted, "reason": manifest.reason}))
    if not manifest.promoted:
        raise typer.Exit(REFUSED)
