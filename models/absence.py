"""Why an article is not in a user's feed, for an operator who is asked."""

import numpy as np

from models.engine import Engine


def why_not(engine: Engine, user_id: str, profile: bytes, article_id: str) -> str:
    """One sentence. The profile's `missing` articles should have been remembered."""
    catalogue, row = engine.catalogue, engine.catalogue.find(article_id)
    article = catalogue.at(row)
    if article_id in engine.controls.retracted:
        return "It was retracted."
    if article is None:
        return "No article with this id is in the window."
    if engine.controls.bars(article):
        return "It is linked to a restricted symbol."
    if not catalogue.entries[row]["live"]:
        return f"It is older than the window of {engine.settings.window_hours:g} hours."

    readers = engine.readers([user_id], [profile])
    feeds = engine.recommend(readers)
    feed, read = feeds.rows[0][feeds.rows[0] >= 0], readers.tastes.reads["row"]
    stories = catalogue.entries["story"]
    if row in feed:
        return f"It is shown, in place {feed.tolist().index(row) + 1}."
    if row in read:
        return "The user has read it."
    if stories[row] in stories[feed]:
        return "Another article of the same story is shown."
    if stories[row] in stories[read]:
        return "The user has read another article of the same story."

    _, rows, scores = engine.ranker.shortlist(engine.view(), readers)
    if row not in rows:
        return "It is not a candidate: it is neither among the top stories nor close to the user's interests."
    score, last = scores[rows == row][0], feeds.scores[0, len(feed) - 1]
    if score > last:
        return "It gave way to keep the feed varied, or to make room for news on another holding."
    place = np.count_nonzero(scores > score) + 1
    return (
        f"It ranks {place} of {len(rows)} candidates: it scores {score:.2f}, and the last shown {last:.2f}."
    )
