"""The `tickerfeed` command: each module of `commands` holds the command of its name."""

import logging
import os
import pkgutil
import signal
import sys
from importlib import import_module
from io import TextIOWrapper
from typing import Annotated

import typer

from tickerfeed import commands
from tickerfeed.failures import explain

app = typer.Typer(
    help="A real-time financial news recommender.",
    epilog="Settings come from tickerfeed.toml and TICKERFEED_* variables. To see it work: tickerfeed demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in pkgutil.iter_modules(commands.__path__):
    command = getattr(import_module(f"{commands.__name__}.{module.name}"), module.name)
    if isinstance(command, typer.Typer):
        app.add_typer(command, name=module.name)
    else:
        app.command()(command)


def print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"tickerfeed {version('tickerfeed')}")
        raise typer.Exit


@app.callback()
def start_logging(
    version: Annotated[
        bool, typer.Option("--version", callback=print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    for package in ("models", "streams", "batch", "tickerfeed"):
        logging.getLogger(package).setLevel(logging.INFO)
    # kafka-python logs each failed attempt, and then raises the error that we report.
    logging.getLogger("kafka").setLevel(logging.CRITICAL)


def main() -> None:
    # Our matrix products are small, so BLAS threads would only wait for each other. NumPy is not loaded yet.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Results are JSON or users' text, whatever the locale.
    try:
        try:
            app(prog_name="tickerfeed")
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:
        # The reader has what it wanted. Python would complain when it flushes again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
    except Exception as error:
        if (failure := explain(error)) is None:
            raise
        print(f"error: {failure.message}", file=sys.stderr)
        sys.exit(failure.status)
