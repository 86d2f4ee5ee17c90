"""`tickerfeed models`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from models.registry.registry import Registry

models = typer.Typer(help="List the models, or go back to the one before.", no_args_is_help=True)


@models.command("list")
def list_models(as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """Every model and refused candidate, oldest first, with what the gate said."""
    import msgspec

    registry = _registry()
    statuses, manifests = registry.statuses(), registry.manifests()
    if as_json:
        rows = [{"status": statuses.get(each.version), **msgspec.to_builtins(each)} for each in manifests]
        print(json.dumps(rows, ensure_ascii=False))
    elif not manifests:
        typer.echo(
            f"There is no model in {registry.folder}: run `tickerfeed train --securities FILE`.", err=True
        )
    else:
        line = "{:<18}{:<12}{:>7}{:>10}{:>11}{:>11}  {}".format
        print(line("version", "status", "stocks", "articles", "trades", "clicks", "gate"))
        for each in manifests:
            counts = (each.data.stocks, each.data.articles, each.data.trades, each.data.clicks)
            print(line(each.version, statuses.get(each.version, ""), *counts, each.reason))


@models.command()
def rollback() -> None:
    """Go back to the model before the live one. It stays live until another passes the gate."""
    print(json.dumps({"version": _registry().rollback()}))


def _registry() -> "Registry":
    from tickerfeed.settings import load_settings

    return load_settings().registry
