"""`tickerfeed link`."""

import sys
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer


def link(
    news: Annotated[
        Path, typer.Argument(help="Stories, as JSON lines or a table.", exists=True, dir_okay=False)
    ],
) -> None:
    """Print what the live model finds in each story: its mentions, its entities and its importance."""
    from msgspec import json

    from models.events.decode import Decoder
    from models.events.event_file import EventFile
    from models.events.files import decoded
    from models.events.kinds import NEWS
    from models.events.types import News
    from models.news.linking.linker import BATCH
    from tickerfeed.settings import load_settings

    settings = load_settings()
    model = settings.registry.live()
    linker, decoder = model.linker, Decoder(settings.events, model.graph.master_listings)
    events = decoded(EventFile(news, NEWS, settings.events), decoder)
    stories = (story for story in events if isinstance(story, News))
    while batch := list(islice(stories, BATCH)):
        for analysis in linker.analyse(batch):
            article = linker.article(analysis)
            row = {
                "id": article.id,
                "mentions": linker.mentions_in(analysis),
                "entities": article.entities,
                "importance": article.importance,
                "event": article.event,
            }
            sys.stdout.buffer.write(json.encode(row) + b"\n")
