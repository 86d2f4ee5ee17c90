"""`tickerfeed demo`."""

import logging
import signal
from typing import Annotated

import typer


def demo(
    kafka: Annotated[
        bool, typer.Option("--kafka", help="Run on a real Kafka and Redis, which need Java and redis-server.")
    ] = False,
    serve: Annotated[bool, typer.Option("--serve", help="Then serve the console until Ctrl-C.")] = False,
) -> None:
    """A simulated trading day with a nightly swap. It uses a temporary folder and free ports."""
    from tickerfeed.demo.script import run_demo

    for package in ("models", "batch"):
        logging.getLogger(package).setLevel(logging.WARNING)  # The demo tells what they would log.
    # As Ctrl-C does, so that the servers are stopped and the folder is deleted.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    run_demo(kafka=kafka, serve=serve)
