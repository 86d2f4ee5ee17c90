"""Why an article is not in a user's list, found by following it through the pipeline's stages."""

from dataclasses import replace

import numpy as np

from models.arrays import Floats
from models.events.types import Article
from models.ranking.index.articles import ArticleIndex
from models.ranking.pipeline import Pipeline
from models.ranking.request import Candidates, Context, Filter, Particulars
from models.ranking.row_sets import has_row
from models.ranking.rules.diversity import OnePerThreadRule, ReadThreadRule, StockShareRule
from models.ranking.rules.holdings import HoldingsCoverageRule
from models.ranking.rules.selection import FeedRule
from models.ranking.users import interests_of, reads_of
from models.users.controls import Controls

MOST_NAMED = 3


def why_not_live(index: ArticleIndex, controls: Controls, article_id: str) -> str | None:
    """Why nobody is shown the article. None if it may be shown."""
    row = index.find(article_id)
    article = index.at(row)
    if article_id in controls.retracted:
        return "It was retracted."
    if article is None:
        return "No article with this id is in the window."
    if controls.bars(article):
        named = map(_symbol, (*article.entities, *article.tickers, *article.other_symbols))
        if symbols := sorted(controls.restricted.intersection(named)):
            return f"It is linked to a restricted symbol: {', '.join(symbols)}."
        return "It has the name of a restricted stock that the master lacks."
    if not index.entries[row]["live"]:
        return f"It is older than the window of {index.settings.window_hours:g} hours."
    return None


def why_not_shown(pipeline: Pipeline, context: Context, row: int) -> str:
    """What the pipeline does with a live article, for a context of one user."""
    pool, index = pipeline.empty_pool(context), context.window.index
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
    scores = pipeline.score(context, candidates)
    feed = _feed(pipeline, context, candidates, scores)
    if row in feed:
        return f"It is shown, in place {feed.index(row) + 1}."
    if versions := _same_thread(index, row, feed):
        return f"{OnePerThreadRule.explanation} That is {_ids(index, versions)}."
    if source is None:
        return _not_a_candidate(context, row, feed, candidates.rows.tolist())
    for rule in pipeline.rules:
        without = replace(pipeline, rules=[other for other in pipeline.rules if other is not rule])
        if row in (otherwise := _feed(without, context, candidates, scores)):
            winners = [shown for shown in feed if shown not in otherwise]
            return _explanation(rule, context, row) + _other_articles(rule, context, row, feed, winners)
    return _outranked(pipeline, context, candidates, scores, row, feed, source)


def _feed(pipeline: Pipeline, context: Context, candidates: Candidates, scores: Floats) -> list[int]:
    return [row for row in pipeline.select(context, candidates, scores)[0][0].tolist() if row >= 0]


def _explanation(stage: Filter | FeedRule, context: Context, row: int) -> str:
    particulars = stage.particulars(context, row) if isinstance(stage, Particulars) else ""
    return f"{stage.explanation} {particulars}".rstrip()


def _other_articles(rule: FeedRule, context: Context, row: int, feed: list[int], winners: list[int]) -> str:
    """For the rules whose cause is another article. `winners` are shown only because of the rule."""
    index = context.window.index
    if isinstance(rule, ReadThreadRule):
        read = _same_thread(index, row, reads_of(context.users.interests, 0)["row"].tolist())
        return f" That is {_ids(index, read)}." if read else ""
    if isinstance(rule, StockShareRule) and (stock := int(index.entries["subject"][row])) >= 0:
        rivals = _stories_on(index, index.graph.ids[stock], row, feed)
        return f" It is outranked by {rivals}." if rivals else ""
    if isinstance(rule, HoldingsCoverageRule) and winners:
        stocks = {stock for winner in winners for stock in _article(index, winner).subjects}
        return f" That is {_ids(index, winners)}, on {', '.join(sorted(map(_symbol, stocks)))}."
    return ""


def _not_a_candidate(context: Context, row: int, feed: list[int], candidates: list[int]) -> str:
    index = context.window.index
    if outranked := _outranked_on_own_stock(context, row, feed) or _outranked_on_own_stock(
        context, row, candidates
    ):
        return outranked
    if own := _own_entities(context, row):
        names = ", ".join(index.graph.names[index.graph.index[entity]] for entity in own)
        return (
            f"It is not a candidate: it names {names}, but other stories on the user's interests came first."
        )
    if not len(interests_of(context.users.interests, 0)):
        return "It is not a candidate: a feed that is not personal has only the top stories."
    return "It is not a candidate: it is not a top story, and names nothing that the user follows."


def _outranked(
    pipeline: Pipeline,
    context: Context,
    candidates: Candidates,
    scores: Floats,
    row: int,
    feed: list[int],
    source: str,
) -> str:
    rows, threads = candidates.rows.tolist(), context.window.index.entries["thread"]
    own = rows.index(row)
    better = [shown for shown in feed if shown not in rows or scores[rows.index(shown)] >= scores[own]]
    lead = _outranked_on_own_stock(context, row, better)
    # What is shown last may be a later version of the candidate that won the place.
    rivals = np.flatnonzero(threads[rows] == threads[feed[-1:] or [row]])
    if not feed or scores[own] > scores[last := int(rivals[scores[rivals].argmax()])]:
        return lead or "It gave way to keep the feed varied, or to make room for news on another holding."
    weaker = pipeline.scorer.weaker_features(context, candidates, own, last)[:3]
    rank = np.count_nonzero(scores > scores[own]) + 1
    return (
        f"{lead} It is a candidate from {source}, and ranks {rank} of {len(rows)}:"
        f" it scores {scores[own]:.2f}, and the last shown {scores[last]:.2f}."
        + (f" It loses most on: {', '.join(weaker)}." if weaker else "")
    ).lstrip()


def _outranked_on_own_stock(context: Context, row: int, rivals: list[int]) -> str:
    index = context.window.index
    for stock in _own_entities(context, row):
        if stock in _article(index, row).subjects and (stories := _stories_on(index, stock, row, rivals)):
            return f"It is outranked by {stories}."
    return ""


def _own_entities(context: Context, row: int) -> list[str]:
    """Those of the article's entities that the user holds, follows or has read about."""
    index = context.window.index
    interests = set(interests_of(context.users.interests, 0)["entity"].tolist())
    return [entity for entity in _article(index, row).entities if index.graph.index.get(entity) in interests]


def _stories_on(index: ArticleIndex, stock: str, row: int, among: list[int]) -> str:
    if not (rivals := [other for other in among if stock in _article(index, other).subjects]):
        return ""
    published = index.entries["published"]
    newer = [rival for rival in rivals if published[rival] > published[row]]
    return f"{'newer' if newer else 'other'} stories on {_symbol(stock)}: {_ids(index, newer or rivals)}"


def _same_thread(index: ArticleIndex, row: int, among: list[int]) -> list[int]:
    threads = index.entries["thread"]
    return [other for other in among if other != row and threads[other] == threads[row]]


def _ids(index: ArticleIndex, rows: list[int]) -> str:
    named = ", ".join(_article(index, row).id for row in rows[:MOST_NAMED])
    return named + (f" and {len(rows) - MOST_NAMED} more" if len(rows) > MOST_NAMED else "")


def _article(index: ArticleIndex, row: int) -> Article:
    [article] = index.articles_at(np.array([row]))
    return article


def _symbol(stock: str) -> str:
    return stock.removeprefix("stock:")
