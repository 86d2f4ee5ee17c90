"""`tickerfeed audit`."""

import math
import re
import sys
from typing import Annotated

import typer

from models.errors import InputError

TIME = "A date or time, in market_time_zone unless it names a zone."


def audit(
    user: Annotated[str, typer.Argument(help="The user's id.")],
    start: Annotated[str | None, typer.Option("--from", metavar="T", help=TIME)] = None,
    end: Annotated[
        str | None, typer.Option("--to", metavar="T", help="Likewise. A date includes its day.")
    ] = None,
) -> None:
    """Print each feed, list, alert and recall that a user was sent or served, as JSON lines."""
    from msgspec import json

    from tickerfeed.audit_trail import audit_trail
    from tickerfeed.settings import load_settings

    settings = load_settings()
    zone = settings.market_time_zone
    since = 0.0 if start is None else _moment("--from", start, zone)
    if end is None:
        until = math.inf
    elif re.fullmatch(r"\d{4}-?\d\d-?\d\d", end):
        until = _moment("--to", end, zone, days_on=1)
    else:
        until = _moment("--to", end, zone) + 0.0005  # Times are in whole milliseconds, and this one counts.
    if since >= until:
        raise InputError("--from is after --to")
    trail = audit_trail(settings, user, since, until)
    sys.stdout.buffer.writelines(json.encode(entry) + b"\n" for entry in trail.entries)
    for warning in trail.warnings:
        typer.echo(f"warning: {warning}", err=True)


def _moment(option: str, text: str, zone_name: str, days_on: int = 0) -> float:
    from datetime import datetime, timedelta
    from zoneinfo import ZoneInfo

    from models.events.times import seconds

    zone = ZoneInfo(zone_name)
    try:
        moment = seconds(text, zone)
        return (datetime.fromtimestamp(moment, zone) + timedelta(days_on)).timestamp() if days_on else moment
    except (InputError, ValueError, OverflowError) as error:
        raise InputError(f"{option}: {error}") from None
