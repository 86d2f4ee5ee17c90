"""The `tickerfeed` command: each module of `commands` holds the command of its name."""

import logging
import pkgutil
import sys
from importlib import import_module

import typer

from models.errors import InputError
from tickerfeed import commands

app = typer.Typer(
    help="A real-time financial news recommender.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in pkgutil.iter_modules(commands.__path__):
    command = getattr(import_module(f"{commands.__name__}.{module.name}"), module.name)
    if isinstance(command, typer.Typer):
        app.add_typer(command, name=module.name)
    else:
        app.command()(command)


@app.callback()
def start_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    for package in ("models", "streams", "batch", "tickerfeed"):
        logging.getLogger(package).setLevel(logging.INFO)


def main() -> None:
    try:
        app()
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
