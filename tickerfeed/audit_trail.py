"""Hands the batch layer's audit trail to commands and to the console."""

import math
from typing import TYPE_CHECKING

from models.errors import InputError
from streams.schema_registry.frames import FrameReader
from tickerfeed.settings import Settings

if TYPE_CHECKING:
    from batch.audit.archive import AuditArchive
    from batch.audit.lookup import AuditTrail


def audit_archive(settings: Settings) -> "AuditArchive":
    from batch.audit.archive import AuditArchive  # It brings polars, which a worker seldom needs.

    return AuditArchive(settings.audit_folder)


def audit_trail(settings: Settings, user_id: str, start: float = 0.0, end: float = math.inf) -> "AuditTrail":
    """What a user was sent or served from `start` on and before `end`. It blocks, so call it in a thread."""
    from batch.audit.lookup import look_up

    if not settings.audit.enabled and not settings.audit_folder.exists():
        raise InputError("there is no audit trail, because [audit] enabled is false")
    cluster = settings.cluster if settings.audit.enabled else None
    as_json = FrameReader(settings.schema_registry).as_json
    trail = look_up(audit_archive(settings), cluster, user_id, start, end, as_json)
    if cluster is None:
        trail.warnings.append("[audit] enabled is false, so nothing is being added to the trail")
    elif not settings.audit_folder.exists():
        trail.warnings.append(f"there is no {settings.audit_folder}, so this is only what Kafka still holds")
    return trail
