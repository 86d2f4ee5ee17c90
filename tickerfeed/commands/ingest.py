"""`tickerfeed ingest`."""

import json
from typing import Annotated

import typer


def ingest(
    urls: Annotated[
        list[str] | None,
        typer.Argument(metavar="[URL]...", help="RSS, Atom or JSON addresses, beside those in the settings."),
    ] = None,
    once: Annotated[
        bool, typer.Option("--once", help="Poll each source once. Exits with 1 if any fails.")
    ] = False,
) -> None:
    """Poll news feeds into the news topic, and stay in the foreground."""
    import asyncio
    import logging

    from models.errors import InputError
    from streams.polling.poller import NewsPoller
    from tickerfeed.settings import load_settings

    settings = load_settings()
    polling = settings.ingest.with_addresses(urls or ())
    if not polling.sources:
        raise InputError("there is nothing to poll: give an address, or list some in [[ingest.sources]]")
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)  # It logs every retry of an outage.
    settings.cluster.ensure_topics()
    poller = NewsPoller(settings.cluster, polling, settings.events, settings.local_home / "ingest")
    failed = asyncio.run(poller.run(once=once))
    if once:
        print(json.dumps({"news": poller.sent, "sources": len(polling.sources), "failed": failed}))
        raise typer.Exit(int(failed > 0))
