"""Writing to disk so that a crash or a second process never leaves half of anything."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import rmtree


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def remove(path: Path) -> None:
    if path.is_dir():
        rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def atomically(target: Path) -> Iterator[Path]:
    """Yields where to write a file or a folder, which becomes `target` whole or not at all.

    Writers to one folder must take turns (see `locked`): they share the draft's name, which is how
    the draft of one that was killed gets cleared away.
    """
    draft = target.with_name(".draft")
    remove(draft)
    try:
        yield draft
        for path in (*draft.rglob("*"), draft):
            sync(path)
        draft.replace(target)
        sync(target.parent)
    finally:
        remove(draft)


@contextmanager
def locked(folder: Path, name: str = ".lock", *, shared: bool = False) -> Iterator[None]:
    """Wait for a folder's lock. The system releases it if the process dies."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / name).open("a") as file:
        fcntl.flock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        yield
