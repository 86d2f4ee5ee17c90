"""Reading under `home`. A local file is read where it is, and one on S3 from a temporary copy."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from models import disk
from models.storage.errors import WriteConflict
from models.storage.location import Location
from models.storage.s3_path import S3Path

DOWNLOADS = 8  # At a time.
SNAPSHOT_ATTEMPTS = 50

Copies = dict[Location, Path]  # Where to read each file.


def size_of(path: Location) -> int:
    if isinstance(path, Path):
        return path.stat().st_size
    return path.bucket.head(path.key)["size"] if path.size is None else path.size


def total_size(folder: Location, list_files: Callable[[], Sequence[Location]]) -> int:
    """Of files that a writer who locks `folder` may be merging."""
    with disk.locked(folder, shared=True) if isinstance(folder, Path) else nullcontext():
        return sum(map(size_of, list_files()))


def folder_entries(folder: Location) -> tuple[set[str], set[str]]:
    """The names of the files and of the folders directly in it, from one listing."""
    paths: list[Location] = [*folder.glob("*")]
    folders = {
        path.name for path in paths if (path.is_dir() if isinstance(path, Path) else path.size is None)
    }
    return {path.name for path in paths} - folders, folders


def files_under(folder: Location) -> dict[str, Location]:
    """At any depth, by their path within the folder."""
    if isinstance(folder, Path):
        return {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return {path.key.removeprefix(f"{folder.key}/"): path for path in folder.descendants()}


def sha256_of(path: Location) -> str:
    """Of a file from `files_under`. One version of an object is downloaded for this only once."""
    if isinstance(path, S3Path):
        return _sha256_of_version(path, path.etag)
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(4096)
def _sha256_of_version(path: S3Path, etag: str | None) -> str:
    digest = hashlib.sha256()
    for chunk in path.chunks():
        digest.update(chunk)
    return digest.hexdigest()


@contextmanager
def local_folder(folder: Location) -> Iterator[Path]:
    if isinstance(folder, Path):
        yield folder
        return
    with TemporaryDirectory(prefix="tickerfeed-") as scratch:
        _download({path: Path(scratch, name) for name, path in files_under(folder).items()})
        yield Path(scratch)


@contextmanager
def local_files(paths: Sequence[Location]) -> Iterator[Copies]:
    """For a writer, whose lock keeps the files as they were listed."""
    if all(isinstance(path, Path) for path in paths):
        yield {path: Path(str(path)) for path in paths}
        return
    with TemporaryDirectory(prefix="tickerfeed-") as scratch:
        yield _copied(paths, Path(scratch))


@contextmanager
def snapshot(folder: Location, list_files: Callable[[], Sequence[Location]]) -> Iterator[Copies]:
    """For a reader: the files as of one moment, though a writer that locks `folder` merges or rewrites them.

    On S3 a reader takes no lock. It lists again, and fetches what has changed, until a listing has every
    file of the one before: a single listing of several pages could miss both ends of a merge.
    """
    if isinstance(folder, Path):
        with disk.locked(folder, shared=True), local_files(list_files()) as copies:
            yield copies
        return
    with TemporaryDirectory(prefix="tickerfeed-") as scratch:
        before: set[Path] | None = None
        for _ in range(SNAPSHOT_ATTEMPTS):
            try:
                copies = _copied(list_files(), Path(scratch))
            except (FileNotFoundError, WriteConflict):
                before = None
                continue
            if before is not None and before <= set(copies.values()):
                break
            before = set(copies.values())
        else:
            raise WriteConflict(f"{folder} changes faster than it can be read")
        yield copies


def _copied(paths: Sequence[Location], scratch: Path) -> Copies:
    """Each version of a file has a name of its own, so what an earlier attempt fetched is used again."""
    copies: Copies = {
        path: scratch / quote(f"{path.name} {path.etag}") if isinstance(path, S3Path) else path
        for path in paths
    }
    _download({path: copy for path, copy in copies.items() if not copy.exists()})
    return copies


def _download(copies: Copies) -> None:
    def fetch(path: Location, copy: Path) -> None:
        if isinstance(path, S3Path):
            path.download(part := copy.with_name(f"{copy.name}.part"))
            part.rename(copy)

    with ThreadPoolExecutor(DOWNLOADS) as pool:
        list(pool.map(fetch, copies, copies.values()))
