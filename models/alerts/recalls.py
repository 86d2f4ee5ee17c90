"""Which of a user's alerts must be taken back, now that their story has been withdrawn or has changed."""

from collections.abc import Iterable

from models.alerts.dispatch import subjects_of
from models.alerts.history import PastAlert
from models.alerts.messages import Recall, RecallCause, alert_id
from models.events.keys import key_of
from models.events.types import Article
from models.news.threads.changes import is_material_correction
from models.users.controls import Controls


def recall(
    user_id: str, history: Iterable[PastAlert], article: Article, controls: Controls, *, entitled: bool = True
) -> list[Recall]:
    """Marks the user's alert for the article as recalled if the article, as it stands now, calls for it."""
    key, recalls = key_of(article.id), []
    for past in history:
        if past.article == key and not past.recalled and (cause := _cause(past, article, controls, entitled)):
            past.recalled = cause
            id_ = past.alert.id if past.alert else alert_id(user_id, article.id)
            recalls.append(Recall(id_, user_id, article.id, cause))
    return recalls


def _cause(past: PastAlert, article: Article, controls: Controls, entitled: bool) -> RecallCause | None:
    if article.id in controls.retracted:
        return "retracted"
    if controls.bars(article) or not entitled:
        return "restricted"
    if past.alert is None or article.updated_at <= past.version:
        return None
    # An alert shows a headline and whom it is about, so nothing else in a correction can make it wrong.
    dropped = set(past.subjects) - set(subjects_of(article))
    if dropped.intersection(past.alert.reason.path[-1:]) or is_material_correction(
        past.alert.title, article.title
    ):
        return "corrected"
    return None
