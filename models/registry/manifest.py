"""What the registry records about a model: where it came from, how it scored and what its files hold."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from models.errors import InputError
from models.storage.errors import StorageUnavailable
from models.storage.location import Location
from models.storage.reading import files_under, sha256_of

FORMAT = 1
MANIFEST = "manifest.json"
CHECKS = ("master", "scores", "neighbours", "importance", "vectors")  # The gate's.


class BadModel(InputError):
    """A model that is corrupt, incomplete or in a format that this release does not know."""


class DataRange(Struct, frozen=True):
    """What a model was trained on. Times are Unix seconds, or None without events."""

    start: float | None = None
    end: float | None = None
    stocks: int = 0
    articles: int = 0
    trades: int = 0
    clicks: int = 0


class Manifest(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    version: str = ""
    created_at: float = 0.0
    promoted: bool = True
    reason: str = ""  # Why the gate passed or refused it.
    failed_check: str | None = None
    data: DataRange = DataRange()
    scores: dict[str, float] = {}
    settings: dict[str, Any] = {}
    linker: dict[str, Any] = {}
    checksums: dict[str, str] = {}  # Path in the model's folder to SHA-256.

    def write(self, path: Path) -> None:
        path.write_bytes(msgspec.json.format(msgspec.json.encode(self)) + b"\n")


class _ManifestHeader(Struct):
    format: int


def read_manifest(path: Location) -> Manifest:
    try:
        text = path.read_bytes()
        # The format is read alone first: a later one may have changed every other field.
        found = msgspec.json.decode(text, type=_ManifestHeader).format
        if found != FORMAT:
            raise BadModel(f"{path} is in model format {found}, and this release reads format {FORMAT}")
        return msgspec.json.decode(text, type=Manifest)
    except StorageUnavailable:
        raise
    except (OSError, msgspec.DecodeError, UnicodeDecodeError) as error:
        raise BadModel(f"{path} cannot be read: {error}") from error


def checksums_of(folder: Location) -> dict[str, str]:
    """Of every file in the parts' subfolders, but for the hidden ones that file browsers leave."""
    return {
        name: sha256_of(path)
        for name, path in sorted(files_under(folder).items())
        if "/" in name and not path.name.startswith(".")
    }


def verify(folder: Location, copy: Path | None = None) -> Manifest:
    """The manifest of a model whose files, or else those of `copy`, are exactly those that were published."""
    manifest = read_manifest(folder / MANIFEST)
    try:
        found = checksums_of(copy or folder)
    except StorageUnavailable:
        raise
    except OSError as error:
        raise BadModel(f"model {folder.name} cannot be read: {error}") from error
    for name in sorted(found.keys() | manifest.checksums.keys()):
        if found.get(name) != manifest.checksums.get(name):
            fault = "does not match the manifest" if name in found else "is missing"
            raise BadModel(f"model {folder.name} is corrupt: {name} {fault}")
    return manifest
