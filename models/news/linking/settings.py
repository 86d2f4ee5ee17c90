"""The linker's settings: the [linking] table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LinkingSettings:
    tagger: bool = True  # Train the BiLSTM-CRF and link with it, once there is news enough.
    tagger_tokens: int = 800_000  # The most tokens of unlabelled news that its training reads.
    relearn_days: float = 30.0  # Learn from the news again once it has moved on this far.

    def __post_init__(self) -> None:
        if self.tagger_tokens < 10_000:
            raise ValueError("tagger_tokens must be at least 10000")
        if not self.relearn_days >= 0:
            raise ValueError("relearn_days must not be negative")
