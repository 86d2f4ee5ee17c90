"""`tickerfeed publish`."""

import json
from pathlib import Path
from typing import Annotated

import typer


def publish(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Holds event files, such as news.jsonl and trades.jsonl.")
    ],
) -> None:
    """Send event files to the input topics, and print how many records went to each."""
    from streams.kafka.publish import publish_folder
    from tickerfeed.settings import load_settings

    settings = load_settings()
    print(json.dumps(publish_folder(settings.cluster, folder, settings.events)))
