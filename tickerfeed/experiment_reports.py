"""Hands the batch layer's reports on experiments to the command and to the console."""

from typing import TYPE_CHECKING

from models.errors import InputError
from tickerfeed.audit_trail import audit_archive
from tickerfeed.settings import Settings

if TYPE_CHECKING:
    from batch.experiments.report import ExperimentReport


def experiment_reports(settings: Settings, name: str | None = None) -> "list[ExperimentReport]":
    """Of every experiment, or of the one named. It blocks, so call it in a thread."""
    from batch.archive.archive import Archive  # It brings polars, which a worker seldom needs.
    from batch.experiments.report import report_experiments

    if not settings.audit_folder.exists():
        raise InputError(
            f"there is no audit trail in {settings.audit_folder}, from which reports are made: "
            "run `tickerfeed batch` with [audit] enabled"
        )
    return report_experiments(
        audit_archive(settings), Archive(settings.home / "archive"), settings.experiments, name
    )
