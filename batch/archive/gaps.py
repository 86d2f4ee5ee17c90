"""The archive's record of what was deleted before it could be archived, or from the archive itself."""

from collections.abc import Sequence

import msgspec

from models.errors import InputError
from models.gaps import GAPS_KEPT, Gap
from models.storage.location import Location
from models.storage.writing import atomically, locked

GAPS = "gaps.json"


def read_gaps(folder: Location) -> list[Gap]:
    """Oldest first."""
    try:
        return msgspec.json.decode((folder / GAPS).read_bytes(), type=list[Gap])
    except FileNotFoundError:
        return []
    except msgspec.DecodeError as error:
        raise InputError(f"{folder / GAPS} is damaged ({error}): restore it or move it away") from error


def add_gaps(folder: Location, gaps: Sequence[Gap]) -> None:
    with locked(folder), atomically(folder / GAPS) as draft:
        draft.write_bytes(msgspec.json.encode([*read_gaps(folder), *gaps][-GAPS_KEPT:]))


def lacks_activity(folder: Location) -> bool:
    """Whether users' events may be missing for good, so that a profile may hold more than the archive."""
    return any(gap.topic not in ("articles", "rules") for gap in read_gaps(folder))
