"""Writing to disk so that a crash or a second process never leaves a partly written file."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from errno import EACCES, EROFS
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
    """Wait for a folder's lock. The system releases it if the process dies.

    A shared lock needs no right to write, as workers mount the folder read-only.
    """
    # NFS grants a shared lock only on a file open for reading, and an exclusive one only for writing.
    access = os.O_RDONLY if shared else os.O_RDWR
    with ExitStack() as exits:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(folder / name, access | os.O_CREAT, 0o666)
        except OSError as error:
            # Every writer makes the lock file first, so without one there is no writer to wait for.
            if not shared or error.errno not in (EACCES, EROFS) or (folder / name).exists():
                raise
        else:
            exits.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        yield
