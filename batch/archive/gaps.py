"""The archive's record of what was deleted before it could be archived, or from the archive itself."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from models.disk import atomically, locked
from models.errors import InputError
from models.gaps import GAPS_KEPT, Gap

GAPS = "gaps.json"


def read_gaps(folder: Path) -> list[Gap]:
    """Oldest first."""
    try:
        return msgspec.json.decode((folder / GAPS).read_bytes(), type=list[Gap])
    except FileNotFoundError:
        return []
    except msgspec.DecodeError as error:
        raise InputError(f"{folder / GAPS} is damaged ({error}): restore it or move it away") from error


def add_gaps(folder: Path, gaps: Sequence[Gap]) -> None:
    with locked(folder), atomically(folder / GAPS) as draft:
        draft.write_bytes(msgspec.json.encode([*read_gaps(folder), *gaps][-GAPS_KEPT:]))


def lacks_activity(folder: Path) -> bool:
    """Whether users' events may be missing for good, so that a profile may hold more than the archive."""
    return any(gap.topic not in ("articles", "rules") for gap in read_gaps(folder))
