"""`tickerfeed replay`."""

import sys
from pathlib import Path
from typing import Annotated

import typer


def replay(
    folder: Annotated[Path, typer.Argument(help="Holds event files, such as news.jsonl and trades.jsonl.")],
    profiles: Annotated[
        Path | None, typer.Option(help="Write each user's profile here, as JSON lines.")
    ] = None,
) -> None:
    """Play event files through the live model, with no servers, and print the feeds as JSON lines."""
    from msgspec import json

    from models.replay import Replay, pushed_feeds
    from models.users.controls import Controls
    from streams.feeds.encoding import FeedEncoder
    from tickerfeed.settings import load_settings
    from tickerfeed.stored_rules import read_under_rules

    settings = load_settings()
    events = read_under_rules(folder, settings)
    model = settings.registry.live()
    player = Replay(model, settings.feed, Controls(events.rules))
    log = events.log(model.linker.link(events.news))
    encoder = FeedEncoder()
    for seq, feeds in enumerate(pushed_feeds(player, log), 1):
        sys.stdout.buffer.writelines(feed + b"\n" for feed in encoder.encode(feeds, seq))
    if profiles:
        profiles.write_bytes(json.Encoder().encode_lines(map(player.profile, player.profiles)))
