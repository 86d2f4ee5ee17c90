"""`tickerfeed run`."""

import signal
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated
from urllib.parse import urlencode

import typer


def run(
    news: Annotated[
        list[str] | None,
        typer.Option(metavar="URL", help="An RSS, Atom or JSON address to poll. Repeatable."),
    ] = None,
    positions: Annotated[
        Path | None, typer.Option(help="A broker's export of positions, to publish first.")
    ] = None,
    user: Annotated[str | None, typer.Option(help="The owner of all of those positions.")] = None,
) -> None:
    """Run the local Kafka and Redis, a worker, the batch worker and ingest, all in this terminal."""
    from models.errors import InputError
    from models.events.decode import Decoder
    from models.events.event_file import EventFile
    from models.events.files import decoded
    from models.events.kinds import KIND_NAMED
    from streams.kafka.publish import publish_files
    from tickerfeed.settings import load_settings
    from tickerfeed.stack.services import Services, local_stack_unless_running

    # Everything that the user gave is checked before anything slow starts.
    settings = load_settings()
    polls = bool(settings.ingest.with_addresses(news or ()).sources)
    if not settings.registry.live_version():
        raise InputError("there is no model yet: run `tickerfeed train --securities FILE` first")
    export = positions and EventFile(positions, KIND_NAMED["positions"], settings.events, user)
    owners = [account.user_id for account in decoded(export, Decoder(settings.events))] if export else []
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as exits:
        stack = local_stack_unless_running(settings, exits)
        settings.cluster.ensure_topics()
        if export:
            export.notes.clear()  # They were logged above.
            publish_files(settings.cluster, [export], settings.events)
        commands = [["worker"], ["batch"], *([["ingest", *(news or ())]] if polls else [])]
        services = exits.enter_context(Services(commands))
        print("Starting the worker. The first time, it compiles for a minute or two.", file=sys.stderr)
        is_ready = False
        while True:
            services.check()
            if stack:
                stack.check()
            if not is_ready and (is_ready := services.is_ready(settings.http)):
                fragment = f"#{urlencode({'user': owners[0]})}" if owners else ""
                print(f"ready: http://{settings.http}/console/{fragment}", flush=True)
            time.sleep(0.5)
