"""Hands the batch layer's archive to the speed layer, which repairs Redis from it."""

from typing import TYPE_CHECKING

from tickerfeed.settings import Settings

if TYPE_CHECKING:
    from batch.archive.recovery import Recovery


class ArchivedHistory:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._folder = settings, settings.home / "archive"

    def has_archive(self) -> bool:
        return self._folder.exists()

    def open(self) -> "Recovery":
        from batch.archive.archive import Archive  # It brings polars, which a worker seldom needs.
        from batch.archive.recovery import Recovery

        settings = self._settings
        return Recovery(Archive(self._folder), settings.cluster, lambda: settings.registry.live().linker)
