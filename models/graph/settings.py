"""Where the securities master is and how to read it: the [master] table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class MasterSettings:
    securities: str | None = None
    relations: str | None = None
