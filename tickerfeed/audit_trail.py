"""Hands the batch layer's audit trail to commands and to the console."""

import math
from typing import TYPE_CHECKING

from models.errors import InputError
from streams.schema_registry.frames import FrameReader
from tickerfeed.settings import Settings

if TYPE_CHECKING:
    from batch.archive.reader import KafkaAccess
    from batch.audit.archive import AuditArchive
    from batch.audit.lookup import AuditTrail
    from batch.audit.reach import Reach


def audit_archive(settings: Settings) -> "AuditArchive":
    from batch.audit.archive import AuditArchive  # It brings polars, which a worker seldom needs.

    return AuditArchive(settings.audit_folder)


def audit_trail(settings: Settings, user_id: str, start: float = 0.0, end: float = math.inf) -> "AuditTrail":
    """What a user was sent or served from `start` on and before `end`. It blocks, so call it in a thread."""
    from batch.audit.lookup import look_up

    cluster, warnings = _sources(settings)
    as_json = FrameReader(settings.schema_registry).as_json
    trail = look_up(audit_archive(settings), cluster, user_id, start, end, as_json)
    trail.warnings.extend(warnings)
    return trail


def story_reach(settings: Settings, article_id: str, since: float) -> "Reach":
    """Whom a story was sent or served to. It blocks too."""
    from batch.audit.reach import reach_of

    cluster, warnings = _sources(settings)
    as_json = FrameReader(settings.schema_registry).as_json
    reach = reach_of(audit_archive(settings), cluster, article_id, since, as_json)
    reach.warnings.extend(warnings)
    return reach


def _sources(settings: Settings) -> tuple["KafkaAccess | None", list[str]]:
    """The cluster, if the trail's latest part is in it, and what these settings leave out of the trail."""
    if not settings.audit.enabled:
        if not settings.audit_folder.exists():
            raise InputError("there is no audit trail, because [audit] enabled is false")
        return None, ["[audit] enabled is false, so nothing is being added to the trail"]
    missing = f"there is no {settings.audit_folder}, so this is only what Kafka still holds"
    return settings.cluster, [] if settings.audit_folder.exists() else [missing]
