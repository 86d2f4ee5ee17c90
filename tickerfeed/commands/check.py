"""`tickerfeed check`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from tickerfeed.checking import Report

_PROBLEMS_SHOWN = 20


def check(
    file: Annotated[Path, typer.Argument(help="Securities, relations, prices, funds or events.")],
    securities: Annotated[
        Path | None, typer.Option(help="The master in which to look up the file's symbols.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every problem.")] = False,
) -> None:
    """Dry run of a file: what was read, and what is wrong on which line."""
    from models.graph.master import read_master
    from tickerfeed.checking import check_file
    from tickerfeed.settings import load_settings

    settings = load_settings()
    master = read_master(securities, None, settings.master).securities if securities else None
    report = check_file(file, settings, master)
    print(_as_json(report) if as_json else _as_text(report))
    report.findings.raise_first_error()


def _as_json(report: "Report") -> str:
    findings = report.findings
    summary = {"file": str(findings.path), "kind": report.kind, "ok": not findings.errors, **report.counts}
    details = {
        "read_as": findings.read_as,
        "errors": [problem._asdict() for problem in findings.errors],
        "warnings": [problem._asdict() for problem in findings.warnings],
    }
    return json.dumps(summary | details, ensure_ascii=False)


def _as_text(report: "Report") -> str:
    findings = report.findings
    lines = [f"{findings.path}: {report.kind}"]
    lines += [f"  {name:<12} {value}" for name, value in (*report.counts.items(), *findings.read_as.items())]
    for label, problems in (("error", findings.errors), ("warning", findings.warnings)):
        for line, message in problems[:_PROBLEMS_SHOWN]:
            lines.append(f"{label}, line {line}: {message}" if line else f"{label}: {message}")
        if len(problems) > _PROBLEMS_SHOWN:
            lines.append(f"... and {len(problems) - _PROBLEMS_SHOWN} more, which --json lists")
    return "\n".join(lines if findings.errors else [*lines, "ok"])
