"""`tickerfeed redrive`."""

import json
from typing import Annotated

import typer


def redrive(
    everything: Annotated[bool, typer.Option("--all", help="Also those that an earlier run sent.")] = False,
) -> None:
    """Send dead letters again, after fixing what refused them. No event is counted twice."""
    from streams.kafka.redrive import redrive_letters
    from tickerfeed.settings import load_settings

    print(json.dumps(redrive_letters(load_settings().cluster, from_start=everything)))
