"""Records that were deleted before a reader got to them. Both workers and the archiver keep a list."""

from msgspec import Struct

GAPS_KEPT = 100


class Gap(Struct, frozen=True):
    at: float  # When it was noticed.
    topic: str  # Its role, such as "trades".
    text: str  # What happened, for an operator.
