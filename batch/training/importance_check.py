"""The gate's check of importance: it must order new stories as well as before, and keep alerts in bounds."""

from collections.abc import Sequence

import numpy as np

from models.events.types import Article
from models.news.importance.scale import IMPORTANT
from models.news.linking.linker import Linker

JUDGED_STORIES, FEWEST_STORIES = 1000, 100  # The latest that have a subject.
# The candidate is scored by fits that each lack a quarter of the log, so it is allowed to trail a little.
AUC_TOLERANCE = 0.08
FLOOD_SHARE, FLOOD_TIMES = 0.6, 2  # Both must hold: a wire may carry little but important news.
SILENCE_TIMES, FEWEST_ALERTS = 10, 50


def compare_importance(
    candidate: Linker, live: Linker | None, articles: Sequence[Article]
) -> tuple[dict[str, float], str | None]:
    """The scores, and what is wrong if anything is. `articles` are as the candidate linked them."""
    learned = candidate.importance.learned
    if learned is None or (live and learned == live.importance.learned):
        return {}, None
    scores = {"importance_auc": learned.held_out.learned}
    if live is None:
        return scores, None
    if learned.held_out.since_live:
        new, old = learned.held_out.since_live
        scores |= {"importance_auc": new, "live_importance_auc": old}
        if new < old - AUC_TOLERANCE:
            return (
                scores,
                f"importance has an AUC of {new:.2f} on new stories, against the live model's {old:.2f}",
            )
    judged = [article for article in articles if article.subjects][-JUDGED_STORIES:]
    if len(judged) < FEWEST_STORIES:
        return scores, None
    new, old = (_important_share(each) for each in (judged, live.link(judged)))
    scores |= {"important_share": new, "live_important_share": old}
    flood = new > max(FLOOD_SHARE, FLOOD_TIMES * old)
    silence = new < old / SILENCE_TIMES and old * len(judged) >= FEWEST_ALERTS
    if flood or silence:
        return scores, (
            f"{new:.0%} of the latest stories would send an alert, against {old:.0%} under the live model;"
            " if that is meant, train with --force"
        )
    return scores, None


def _important_share(articles: Sequence[Article]) -> float:
    return float(np.mean([article.importance >= IMPORTANT for article in articles]))
