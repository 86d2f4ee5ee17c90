"""`tickerfeed tail`."""

from typing import Annotated

import typer


def tail(
    topic: Annotated[str, typer.Argument(help="Such as recommendations, alerts or dead-letters.")],
    last: Annotated[int, typer.Option("--last", "-n", min=0, help="How many past records to show.")] = 10,
    everything: Annotated[bool, typer.Option("--all", help="Show every past record.")] = False,
    key: Annotated[
        str | None, typer.Option(help="Only the records with this key, such as a user id.")
    ] = None,
    follow: Annotated[bool, typer.Option(help="Go on printing new records until Ctrl-C.")] = True,
) -> None:
    """Print a topic's latest records, one to a line, and follow it."""
    from streams.kafka.settings import ROLES
    from streams.kafka.tail import tail_lines
    from streams.schema_registry.frames import FrameReader
    from tickerfeed.settings import load_settings

    settings = load_settings()
    cluster, frames = settings.cluster, FrameReader(settings.schema_registry)
    name = cluster.topic(topic) if topic.replace("-", "_") in ROLES else topic
    count = None if everything else last
    for line in tail_lines(cluster, name, last=count, key=key, follow=follow, frames=frames):
        print(line, flush=follow)
