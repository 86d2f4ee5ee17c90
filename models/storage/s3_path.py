"""An object or a prefix in S3, with the methods of `pathlib.Path` that the registry and the archive use."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from models.storage.lease import confirm_leases

if TYPE_CHECKING:
    from obstore import ObjectMeta

    from models.storage.bucket import Bucket


@cache
def _bucket_named(name: str) -> "Bucket":
    from models.storage.bucket import Bucket

    return Bucket(name)


@dataclass(frozen=True, order=True)
class S3Path:
    """One that came from a listing stands for that version: once it is replaced, using it is a conflict."""

    bucket_name: str
    key: str
    etag: str | None = field(default=None, compare=False)
    size: int | None = field(default=None, compare=False)  # None unless it was listed as a file.

    def __str__(self) -> str:
        return f"s3://{self.bucket_name}/{self.key}".rstrip("/")

    def __truediv__(self, name: str) -> "S3Path":
        return S3Path(self.bucket_name, f"{self.key}/{name}".lstrip("/"))

    @property
    def bucket(self) -> "Bucket":
        return _bucket_named(self.bucket_name)

    @property
    def name(self) -> str:
        return self.key.rpartition("/")[2]

    @property
    def parent(self) -> "S3Path":
        return S3Path(self.bucket_name, self.key.rpartition("/")[0])

    def is_file(self) -> bool:
        try:
            self.bucket.head(self.key)
        except FileNotFoundError:
            return False
        return True

    def is_dir(self) -> bool:
        return self.size is None and any(self.bucket.children(self.key))

    def exists(self) -> bool:
        return self.is_file() or self.is_dir()

    def iterdir(self) -> Iterator["S3Path"]:
        folders, files = self.bucket.children(self.key)
        yield from (S3Path(self.bucket_name, key) for key in folders)
        yield from map(self._listed, files)

    def glob(self, pattern: str) -> Iterator["S3Path"]:
        """In this folder only. A pattern with a fixed start lists just that range, and finds only files."""
        if start := re.split(r"[*?\[]", pattern)[0]:
            first = (self / start).key
            after = self.bucket.descendants(self.key, first)
            paths: Iterator[S3Path] = map(
                self._listed, takewhile(lambda one: one["path"].startswith(first), after)
            )
        else:
            paths = self.iterdir()
        return (path for path in paths if path.parent == self and fnmatchcase(path.name, pattern))

    def descendants(self) -> list["S3Path"]:
        """Every file under this prefix."""
        return list(map(self._listed, self.bucket.descendants(self.key)))

    def read_bytes(self) -> bytes:
        return b"".join(self.chunks())

    def chunks(self) -> Iterator[bytes]:
        return self.bucket.stream(self.key, self.etag)

    def download(self, copy: Path) -> None:
        copy.parent.mkdir(parents=True, exist_ok=True)
        with copy.open("wb") as file:
            file.writelines(self.chunks())

    def upload(self, content: bytes | Path, *, new: bool = False) -> None:
        confirm_leases()
        self.bucket.put(self.key, content, self.etag, new=new)

    def touch(self) -> None:
        self.upload(b"")

    def unlink(self, missing_ok: bool = True) -> None:
        """S3 never says whether there was such a file."""
        confirm_leases()
        self.bucket.delete([self.key])

    def rmtree(self) -> None:
        if keys := [path.key for path in self.descendants()]:
            confirm_leases()
            self.bucket.delete(keys)

    def _listed(self, meta: "ObjectMeta") -> "S3Path":
        return S3Path(self.bucket_name, meta["path"], meta["e_tag"], meta["size"])
