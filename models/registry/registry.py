"""The folder of model versions. The live model is the newest that has not been rolled back.

So a model is live as soon as its folder is whole, and no pointer could disagree with the folders.
"""

import logging
import re
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import islice, pairwise
from typing import TYPE_CHECKING

from msgspec.structs import replace

from models.errors import InputError
from models.registry.manifest import MANIFEST, BadModel, Manifest, checksums_of, read_manifest, verify
from models.storage.location import Location
from models.storage.reading import folder_entries, local_folder
from models.storage.writing import DRAFT, atomically, clear_drafts, locked, mark, remove

if TYPE_CHECKING:
    from models.registry.model import Model

log = logging.getLogger(__name__)

VERSION = re.compile(r"\d{8}T\d{6}Z")
VERSION_TIME = "%Y%m%dT%H%M%SZ"


class Registry:
    def __init__(self, folder: Location) -> None:
        self.folder = folder

    def live_version(self) -> str | None:
        """Cheap enough to poll. The model may yet prove corrupt when it is loaded."""
        return next(self._standing(), None)

    def load(self, version: str, pause: Callable[[], None] = lambda: None) -> "Model":
        # Imported here so that listing versions and polling for one need no numba.
        from models.registry.model import Model

        with local_folder(self.folder / version) as copy:
            verify(self.folder / version, copy)
            try:
                return Model.load(copy, version, pause)
            except (OSError, ValueError, KeyError) as error:
                raise BadModel(f"model {version} cannot be loaded: {error}") from error

    def live(self) -> "Model":
        """The live model or, if that is corrupt, the sound one before it."""
        cause = "there is no model"
        for version in self._standing():
            try:
                return self.load(version)
            except BadModel as error:
                log.error("%s", error)
                cause = "no model can be loaded"
        raise InputError(f"{cause} in {self.folder}: run `tickerfeed train --securities FILE`")

    def publish(self, model: "Model", manifest: Manifest | None = None) -> str:
        """Make a model live and return its version. On any failure the registry is as it was."""
        with locked(self.folder):
            manifest = self._stamped(manifest or Manifest())
            with atomically(self.folder / manifest.version) as draft:
                model.save(draft)
                replace(manifest, checksums=checksums_of(draft)).write(draft / MANIFEST)
        return manifest.version

    def refuse(self, manifest: Manifest) -> str:
        """Record a candidate that the gate turned down. Only its manifest is kept."""
        with locked(self.folder):
            manifest = replace(self._stamped(manifest), promoted=False)
            with atomically(self.folder / f"{manifest.version}.refused") as draft:
                manifest.write(draft)
        return manifest.version

    def rollback(self) -> str:
        """Go back to the sound model before the live one, until another is published."""
        with locked(self.folder):
            standing = list(self._standing())
            # The first sound one is being served, even if a corrupt one is newer.
            target = next(islice(filter(self._sound, standing), 1, None), None)
            if target is None:
                raise InputError(f"there is no earlier sound model in {self.folder} to go back to")
            # Oldest first, so that no worker sees a corrupt model in between as the live one.
            for version in reversed(standing[: standing.index(target)]):
                mark(self.folder / f"{version}.rolled-back")
        return target

    def manifests(self) -> list[Manifest]:
        """Of the published models and the refused candidates, oldest first."""
        found = []
        for version in self._versions():
            try:
                found.append(self.manifest(version))
            except BadModel as error:
                found.append(Manifest(version=version, created_at=_time_of(version), reason=str(error)))
        return found

    def manifest(self, version: str) -> Manifest:
        refusal = self.folder / f"{version}.refused"
        return read_manifest(refusal if refusal.is_file() else self.folder / version / MANIFEST)

    def statuses(self) -> dict[str, str]:
        """Version to live, earlier, rolled-back, refused or corrupt. It reads every file."""
        statuses: dict[str, str] = {}
        names = self._names()
        for version in reversed(_versions_among(names)):
            if f"{version}.refused" in names:
                statuses[version] = "refused"
            elif f"{version}.rolled-back" in names:
                statuses[version] = "rolled-back"
            elif not self._sound(version):
                statuses[version] = "corrupt"
            else:
                statuses[version] = "earlier" if "live" in statuses.values() else "live"
        return statuses

    def prune(self, keep: int, days: float) -> list[str]:
        """Delete models that were replaced over `days` ago or are not among the newest `keep`.

        The model that is being served always stays. Returns the versions that went.
        """
        with locked(self.folder):
            clear_drafts(self.folder)
            standing = list(self._standing())
            serving = next(filter(self._sound, standing), None)
            versions = self._versions()
            _, folders = folder_entries(self.folder)
            published = [version for version in versions if version in folders]
            # A model that was rolled back did not replace the one before it.
            replaced_by = dict(pairwise(published)) | dict(pairwise(reversed(standing)))
            expired = [
                version
                for version in versions
                if version != serving
                and (
                    version in published[:-keep]
                    or _time_of(replaced_by.get(version, version)) < time.time() - days * 86400
                )
            ]
            for version in expired:
                # The manifest goes first and the marker last: what is left never looks live.
                for name in (
                    f"{version}/{MANIFEST}",
                    version,
                    f"{version}.refused",
                    f"{version}.rolled-back",
                ):
                    remove(self.folder / name)
        return expired

    def _names(self) -> set[str]:
        return {path.name for path in self.folder.glob("*")}

    def _versions(self) -> list[str]:
        return _versions_among(self._names())

    def _standing(self) -> Iterator[str]:
        """Versions that are published and not rolled back, newest first."""
        names = self._names()
        for version in reversed(_versions_among(names)):
            is_candidate = version in names and f"{version}.rolled-back" not in names
            if is_candidate and (self.folder / version / MANIFEST).exists():
                yield version

    def _sound(self, version: str) -> bool:
        try:
            verify(self.folder / version)
        except BadModel:
            return False
        return True

    def _stamped(self, manifest: Manifest) -> Manifest:
        """Versions are UTC times, and rise even when two share a second or the clock steps back."""
        now = time.time()
        moment = max([now, *(_time_of(version) + 1 for version in self._versions()[-1:])])
        version = datetime.fromtimestamp(moment, UTC).strftime(VERSION_TIME)
        return replace(manifest, version=version, created_at=now)


def _versions_among(names: set[str]) -> list[str]:
    """Oldest first, and without any that is still being uploaded."""
    versions = filter(VERSION.fullmatch, {name.partition(".")[0] for name in names})
    return sorted(version for version in versions if f"{version}{DRAFT}" not in names)


def _time_of(version: str) -> float:
    return datetime.strptime(version, VERSION_TIME).replace(tzinfo=UTC).timestamp()
