"""The errors that are not bugs, each as one line and an exit status."""

from typing import NamedTuple

from models.errors import InputError

BAD_PATH = (FileNotFoundError, FileExistsError, IsADirectoryError, NotADirectoryError, PermissionError)
ADVICE = {
    "kafka": "Kafka: {}. Check TICKERFEED_KAFKA and [kafka_client], or run `tickerfeed doctor`",
    "redis": "Redis: {}. Check TICKERFEED_REDIS, or start a local one with `tickerfeed up`",
}


class Failure(NamedTuple):
    message: str
    status: int


def explain(error: Exception) -> Failure | None:
    """None for a bug, which deserves its traceback."""
    if isinstance(error, InputError):
        return Failure(str(error), 2)
    # Known by their module, so that no command pays for importing a client that it does not use.
    library = type(error).__module__.partition(".")[0].removeprefix("aio")
    if library in ADVICE:
        return Failure(ADVICE[library].format(" ".join(str(error).split()).rstrip(".") or repr(error)), 1)
    if isinstance(error, OSError):
        message = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
        return Failure(message, 2 if isinstance(error, BAD_PATH) else 1)
    return None
