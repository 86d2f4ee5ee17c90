"""Writing under `home`, so that a crash or a second process never leaves anything half written."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from models import disk
from models.storage.lease import Lease
from models.storage.location import Location
from models.storage.s3_path import S3Path

# On S3, NAME.draft stands beside a folder until all of it is there. Readers must pass over such a folder.
DRAFT = ".draft"


def locked(folder: Location, name: str = ".lock") -> AbstractContextManager[None]:
    """Waits for the lock by which a folder's writers take turns. A process that dies loses it."""
    if isinstance(folder, Path):
        return disk.locked(folder, name)
    return Lease(folder.bucket, (folder / name).key).held()


@contextmanager
def atomically(target: Location) -> Iterator[Path]:
    """Yields where to write a file or a folder, which becomes `target` whole or not at all."""
    if isinstance(target, Path):
        target.parent.mkdir(parents=True, exist_ok=True)
        with disk.atomically(target) as draft:
            yield draft
        return
    with TemporaryDirectory(prefix="tickerfeed-") as scratch:
        yield (draft := Path(scratch, target.name))
        if draft.is_dir():
            _upload_folder(draft, target)
        else:
            target.upload(draft)


def _upload_folder(draft: Path, target: S3Path) -> None:
    clear_drafts(target.parent)
    (marker := target.parent / f"{target.name}{DRAFT}").touch()
    # Deepest first, so that a manifest comes after the files that it describes.
    for path in sorted(filter(Path.is_file, draft.rglob("*")), key=lambda path: -len(path.parts)):
        (target / path.relative_to(draft).as_posix()).upload(path, new=True)
    marker.unlink()


def clear_drafts(folder: Location) -> None:
    """Deletes what a writer left when it was killed. Hold the folder's lock."""
    if isinstance(folder, Path):
        disk.remove(folder / DRAFT)
        return
    for marker in folder.glob(f"?*{DRAFT}"):
        (folder / marker.name.removesuffix(DRAFT)).rmtree()
        marker.unlink()


def mark(path: Location) -> None:
    """Makes an empty file that outlasts a crash."""
    if isinstance(path, Path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        disk.sync(path.parent)
    else:
        path.touch()


def remove(path: Location) -> None:
    """A file or a folder, if it is there."""
    if isinstance(path, Path):
        disk.remove(path)
    else:
        path.rmtree()
        path.unlink()


def expire(path: Location) -> None:
    """Deletes a file but never its folder, which on S3 would go with its last file and seem lost."""
    if isinstance(path, S3Path):
        (path.parent / ".keep").touch()
    path.unlink()
