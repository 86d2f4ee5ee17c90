"""The alerts that an app may still list for a user."""

from collections.abc import Sequence

from models.alerts.history import PastAlert
from models.alerts.messages import Alert
from models.alerts.recalls import recall
from models.engine import Engine
from models.ranking.request import Request


def standing_alerts(
    engine: Engine, request: Request, history: Sequence[PastAlert]
) -> dict[tuple[float, str], Alert]:
    """By time and id, for the request's one user. It marks the recalls that are due but not yet sent."""
    [user_id] = request.users
    erased_at = engine.controls.erased_at(user_id) or 0.0
    sent = [(past, past.alert) for past in history if past.alert and past.at > erased_at]
    allowed, standing = engine.allowed(request, [alert.article_id for _, alert in sent]), {}
    for (past, alert), is_allowed in zip(sent, allowed, strict=True):
        if is_allowed and (article := engine.article(alert.article_id)):
            recall(user_id, [past], article, engine.controls)
            if not past.recalled:
                standing[past.at, alert.id] = alert
    return standing
