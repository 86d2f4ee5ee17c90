"""The nightly job and the archive: the [batch] table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class BatchSettings:
    schedule: str = "0 2 * * *"  # Cron, in the time zone of the market.
