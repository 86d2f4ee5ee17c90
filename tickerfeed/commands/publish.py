"""`tickerfeed publish`."""

import json
from pathlib import Path
from typing import Annotated

import typer


def publish(
    folder: Annotated[
        Path, typer.Argument(metavar="PATH", help="A folder of event files, or one file, such as an export.")
    ],
    user: Annotated[
        str | None, typer.Option(help="The owner of every trade and position in a table.")
    ] = None,
) -> None:
    """Send event files to the input topics, and print how many records went to each."""
    from streams.kafka.publish import publish_folder
    from tickerfeed.settings import load_settings

    settings = load_settings()
    print(json.dumps(publish_folder(settings.cluster, folder, settings.events, user)))
