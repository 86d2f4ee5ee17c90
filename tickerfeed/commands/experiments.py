"""`tickerfeed experiments`."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from batch.experiments.report import ExperimentReport
    from models.experiments.statistics import RateEstimate

experiments = typer.Typer(help="Compare the variants of the feed.", no_args_is_help=True)


@experiments.command()
def report(
    name: Annotated[str | None, typer.Argument(help="One experiment. Without it, all of them.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON line for each.")] = False,
) -> None:
    """Users, impressions, click-through and lift by variant, with 95% intervals."""
    from msgspec import json

    from tickerfeed.experiment_reports import experiment_reports
    from tickerfeed.settings import load_settings

    reports = experiment_reports(load_settings(), name)
    if not reports:
        typer.echo("There are no experiments: add one under [experiments].", err=True)
    elif as_json:
        sys.stdout.buffer.write(json.Encoder().encode_lines(reports))
    else:
        print("\n\n".join("\n".join(_lines(each)) for each in reports))


def _lines(report: "ExperimentReport") -> Iterator[str]:
    source = (
        "as the app reported them" if report.impressions_from == "app" else "all the stories that were sent"
    )
    yield f"{report.experiment}: lifts are over {report.baseline}, and impressions are {source}"
    table: list[tuple[str, ...]] = [
        ("variant", "users", "impressions", "clicks", "click-through", "lift", "clicks per user", "lift")
    ]
    table += [
        (
            each.variant,
            *(f"{count:,}" for count in (each.users, each.impressions, each.clicks)),
            _figure(each.click_through, ".2%"),
            _figure(each.lift, "+.1%"),
            _figure(each.clicks_per_user, ".2f"),
            _figure(each.clicks_per_user_lift, "+.1%"),
        )
        for each in report.variants
    ]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()
    for each in report.variants:
        if (credit := each.interleaving) and (share := credit.share_b):
            verdict = (
                f"users prefer {'b' if share.value > 0.5 else 'a'}"
                if share.excludes(0.5)
                else "no winner yet"
            )
            yield (
                f"{each.variant}: team a has {credit.clicks_a:,} clicks and team b {credit.clicks_b:,}, "
                f"which is {_figure(share, '.1%')}: {verdict}"
            )
    yield from (f"warning: {warning}" for warning in report.warnings)


def _figure(estimate: "RateEstimate | None", form: str) -> str:
    if estimate is None:
        return "-"
    interval = "too few users" if estimate.low is None else f"{estimate.low:{form}} to {estimate.high:{form}}"
    return f"{estimate.value:{form}} ({interval})"
