"""Why an article is not in a user's list, found by following it through the pipeline's stages."""

from dataclasses import replace

import numpy as np

from models.ranking.index.articles import ArticleIndex
from models.ranking.pipeline import Pipeline
from models.ranking.request import Context, Filter, Particulars
from models.ranking.row_sets import has_row
from models.ranking.rules.selection import FeedRule
from models.users.controls import Controls


def why_not_live(index: ArticleIndex, controls: Controls, article_id: str) -> str | None:
    """Why nobody is shown the article. None if it may be shown."""
    row = index.find(article_id)
    article = index.at(row)
    if article_id in controls.retracted:
        return "It was retracted."
    if article is None:
        return "No article with this id is in the window."
    if controls.bars(article):
        return "It is linked to a restricted symbol."
    if not index.entries[row]["live"]:
        return f"It is older than the window of {index.settings.window_hours:g} hours."
    return None


def why_not_shown(pipeline: Pipeline, context: Context, row: int) -> str:
    """What the pipeline does with a live article, for a context of one user."""
    pool = pipeline.empty_pool(context)
    for stage in (*pipeline.filters, *context.request.filters):
        stage.exclude(context, pool.unavailable)
        if has_row(pool.unavailable, 0, row):
            return _explanation(stage, context, row)
    source = None
    for retriever in pipeline.retrievers:
        retriever.retrieve(context, pool)
        if source is None and has_row(pool.unavailable, 0, row):
            source = retriever.source

    candidates = pool.candidates()
    scores, rows = pipeline.score(context, candidates), candidates.rows.tolist()
    feed = [shown for shown in pipeline.select(context, candidates, scores)[0][0].tolist() if shown >= 0]
    if row in feed:
        return f"It is shown, in place {feed.index(row) + 1}."
    if source is None:
        return "It is not a candidate: it is neither among the top stories nor close to the user's interests."
    for rule in pipeline.rules:
        without = replace(pipeline, rules=[other for other in pipeline.rules if other is not rule])
        if row in without.select(context, candidates, scores)[0]:
            return _explanation(rule, context, row)
    own = rows.index(row)
    # What is shown last may be a later version of the candidate that won the place.
    threads = context.window.index.entries["thread"]
    rivals = np.flatnonzero(threads[rows] == threads[feed[-1:] or [row]])
    if not feed or scores[own] > scores[last := int(rivals[scores[rivals].argmax()])]:
        return "It gave way to keep the feed varied, or to make room for news on another holding."
    weaker = pipeline.scorer.weaker_features(context, candidates, own, last)[:3]
    rank = np.count_nonzero(scores > scores[own]) + 1
    return (
        f"It is a candidate from {source}, and ranks {rank} of {len(rows)}:"
        f" it scores {scores[own]:.2f}, and the last shown {scores[last]:.2f}."
        + (f" It loses most on: {', '.join(weaker)}." if weaker else "")
    )


def _explanation(stage: Filter | FeedRule, context: Context, row: int) -> str:
    particulars = stage.particulars(context, row) if isinstance(stage, Particulars) else ""
    return f"{stage.explanation} {particulars}".rstrip()
