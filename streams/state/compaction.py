"""Applying erasures and compaction to stored profiles."""

from models.users.controls import Controls
from models.users.profile import compact, forget, needs_compacting
from streams.state.profiles import Rewrite


def due_rewrite(user_id: str, profile: bytes, added: int, controls: Controls) -> Rewrite | None:
    """Without what was erased, or compacted if its last `added` facts make that due. None if neither is."""
    erased_at = controls.erased_at(user_id)
    if erased_at is not None and (kept := forget(profile, erased_at)) != profile:
        return Rewrite(user_id, profile, kept, erased=True)
    if needs_compacting(profile, added):
        return Rewrite(user_id, profile, compact(profile, controls.corporate_actions))
    return None
