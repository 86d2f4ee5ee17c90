"""What the archive of events and the audit trail have in common when they open their files."""

from pathlib import Path

import polars as pl

from models.errors import InputError
from models.storage.reading import Copies


def sound_files(copies: Copies) -> list[Path]:
    """Where to read them. A damaged one is named here, as Polars would not say which it was."""
    for path, copy in copies.items():
        try:
            pl.scan_parquet(copy, glob=False).collect_schema()
        except pl.exceptions.PolarsError as error:
            raise InputError(f"{path} is damaged ({error}): restore it or move it away") from error
    return list(copies.values())
