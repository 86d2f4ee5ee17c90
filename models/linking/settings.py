"""The linker's settings: the [linking] table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LinkingSettings:
    tagger: bool = True
