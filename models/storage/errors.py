"""How a request to S3 fails."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

log = logging.getLogger(__name__)

T = TypeVar("T")

OUTAGE_SECONDS = 3600.0
RETRY_SECONDS = 5.0


class StorageUnavailable(OSError):
    """S3 did not answer, or refused. That says nothing of the file: it is neither missing nor corrupt."""


class WriteConflict(OSError):
    """Another process has changed the object since it was listed, or has taken the lock."""


def retry_in_outage(action: Callable[[], T]) -> T:
    """For the last steps of long work, which an outage would otherwise throw away."""
    deadline = time.monotonic() + OUTAGE_SECONDS
    while True:
        try:
            return action()
        except StorageUnavailable as error:
            if time.monotonic() > deadline:
                raise
            log.warning("will try again: %s", error)
            time.sleep(RETRY_SECONDS)
