"""Hands what the batch layer has stored to a worker's console."""

from typing import Any

from tickerfeed.audit_trail import audit_trail, story_reach
from tickerfeed.experiment_reports import experiment_reports
from tickerfeed.settings import Settings


class StoredReports:
    """A `BatchReports`."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def trail(self, user_id: str, start: float, end: float) -> tuple[list[dict[str, Any]], list[str]]:
        return audit_trail(self._settings, user_id, start, end)

    def reach(self, article_id: str, since: float) -> object:
        return story_reach(self._settings, article_id, since)

    def experiments(self) -> object:
        return experiment_reports(self._settings)
