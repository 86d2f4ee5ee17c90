"""`tickerfeed replay`."""

import sys
import time
from pathlib import Path
from typing import Annotated

import typer


def replay(
    folder: Annotated[Path, typer.Argument(help="Holds event files, such as news.jsonl and trades.jsonl.")],
    profiles: Annotated[
        Path | None, typer.Option(help="Write each user's profile here, as JSON lines.")
    ] = None,
    alerts: Annotated[
        Path | None, typer.Option(help="Write the alerts that a worker would have sent here, as JSON lines.")
    ] = None,
    recalls: Annotated[Path | None, typer.Option(help="Write the recalls of those alerts here.")] = None,
) -> None:
    """Play event files through the live model, with no servers, and print the feeds as JSON lines."""
    from msgspec import json

    from models.alerts.messages import Alert, Recall
    from models.alerts.policy import AlertPolicy
    from models.alerts.replay import replay_alerts
    from models.experiments.assignment import Experiments
    from models.replay import Replay, pushed_feeds
    from models.users.controls import Controls
    from streams.feeds.encoding import FeedEncoder
    from tickerfeed.settings import load_settings
    from tickerfeed.stored_rules import read_under_rules

    settings, read_at = load_settings(), time.time()
    model = settings.registry.live()
    events = read_under_rules(folder, settings, model.graph.master)
    player = Replay(model, settings.feed, Controls(events.rules), Experiments(settings.experiments))
    log = events.log(model.linker.link(events.news))
    encoder = FeedEncoder()
    for seq, feeds in enumerate(pushed_feeds(player, log), 1):
        sys.stdout.buffer.writelines(feed + b"\n" for feed in encoder.encode(feeds, seq))
    if profiles:
        profiles.write_bytes(json.Encoder().encode_lines(map(player.profile, player.profiles)))
    if alerts or recalls:
        policy = AlertPolicy(settings.alerts, settings.market_time_zone)
        sent = list(replay_alerts(model, settings.feed, policy, events, log, read_at))
        for path, kind in ((alerts, Alert), (recalls, Recall)):
            if path:
                path.write_bytes(json.Encoder().encode_lines(one for one in sent if isinstance(one, kind)))
