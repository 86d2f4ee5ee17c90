"""Retrievers that follow a user's holdings and other interests."""

from dataclasses import dataclass

from models.arrays import Flags, Indices, Records, leaf
from models.events.types import SUBJECT_SALIENCE
from models.ranking.index.entries import link_at
from models.ranking.index.neighbours import MAX_NEIGHBOURS, MAX_TOPICS
from models.ranking.request import Context
from models.ranking.retrieval.pool import CandidatePool, take, take_row
from models.ranking.retrieval.postings import Postings, PostingsBuilder, posting_list
from models.ranking.row_sets import has_row
from models.ranking.users import FOLLOWS, HOLDS, UserInterests, interests_of

# Quotas, which are divided among a user's interests by weight.
FOR_INTERESTS, FOR_NEIGHBOURS = 32, 16
PER_TOPIC = 2
LARGE_PORTFOLIO = 32  # Holdings. Beyond this, the budget can run out before each has had its turn.


@dataclass(frozen=True)
class LargePortfolioRetriever:
    """For a user with many holdings, the best articles about any of them."""

    postings: PostingsBuilder
    source = "the top stories about the user's holdings"

    def retrieve(self, context: Context, pool: CandidatePool) -> None:
        index, top = context.window.index, self.postings.of(context.window).top
        is_held = index.scratch("is_held", len(index.neighbours), bool)
        _top_about_holdings(context.users.interests, top, index.entries, index.overflow, is_held, pool)


@dataclass(frozen=True)
class TopicRetriever:
    """The best articles on each topic that moves one of the user's stocks."""

    postings: PostingsBuilder
    source = "the topics that move the user's stocks"

    def retrieve(self, context: Context, pool: CandidatePool) -> None:
        postings = self.postings.of(context.window)
        _by_topic(context.users.interests, postings, context.window.index.neighbours, pool)


@dataclass(frozen=True)
class InterestRetriever:
    """The best articles on each interest and on its neighbours in the graph, and one about each holding."""

    postings: PostingsBuilder
    source = "the user's interests"

    def retrieve(self, context: Context, pool: CandidatePool) -> None:
        index, postings = context.window.index, self.postings.of(context.window)
        _by_interest(context.users.interests, postings, index.entries, index.overflow, index.neighbours, pool)


@leaf
def _top_about_holdings(
    batch: UserInterests,
    top: Indices,
    entries: Records,
    overflow: Records,
    is_held: Flags,
    pool: CandidatePool,
) -> None:
    for user in range(len(pool.counts)):
        interests = interests_of(batch, user)
        if len(interests) <= LARGE_PORTFOLIO or interests[LARGE_PORTFOLIO]["relation"] != HOLDS:
            continue
        for interest in interests:
            is_held[interest["entity"]] = interest["relation"] == HOLDS
        most = min(pool.counts[user] + LARGE_PORTFOLIO, pool.rows.shape[1])
        for row in top:
            entry = entries[row]
            for j in range(entry["links"]):
                entity, salience = link_at(entry, overflow, j)
                if salience < SUBJECT_SALIENCE:
                    break
                if is_held[entity]:
                    take_row(pool, user, row)
            if pool.counts[user] >= most:
                break
        for interest in interests:
            is_held[interest["entity"]] = False


@leaf
def _by_topic(batch: UserInterests, postings: Postings, neighbours: Records, pool: CandidatePool) -> None:
    for user in range(len(pool.counts)):
        for interest in interests_of(batch, user):
            for j in range(MAX_TOPICS if interest["relation"] >= FOLLOWS else 0):
                topic = neighbours[interest["entity"]]["topics"][j]
                if topic < 0:
                    break
                # The same rows for each of their stocks that it moves, so that many do not use up the budget.
                for row in posting_list(postings, topic)[:PER_TOPIC]:
                    take_row(pool, user, row)


@leaf
def _by_interest(
    batch: UserInterests,
    postings: Postings,
    entries: Records,
    overflow: Records,
    neighbours: Records,
    pool: CandidatePool,
) -> None:
    for user in range(len(pool.counts)):
        interests, total = interests_of(batch, user), 1e-9
        for interest in interests:
            total += interest["traded"] + interest["read"]
        for interest in interests:
            entity, share = interest["entity"], (interest["traded"] + interest["read"]) / total
            rows, near = posting_list(postings, entity), neighbours[entity]
            if interest["relation"] == HOLDS:
                _take_first_about(pool, user, rows, entity, entries, overflow)
            take(pool, user, rows, int(FOR_INTERESTS * share + 0.7))
            for j in range(MAX_NEIGHBOURS):
                quota = int(FOR_NEIGHBOURS * share * near["strength"][j] + 0.4)
                if quota:
                    rows = posting_list(postings, near["entities"][j])
                    take(pool, user, rows, quota)


@leaf
def _take_first_about(
    pool: CandidatePool, user: int, rows: Indices, entity: int, entries: Records, overflow: Records
) -> None:
    """An entity's list also has articles that only mention it, or are about its neighbours."""
    for row in rows:
        if not has_row(pool.unavailable, user, row):
            entry = entries[row]
            for j in range(entry["links"]):
                linked, salience = link_at(entry, overflow, j)
                if linked == entity and salience >= SUBJECT_SALIENCE:
                    take_row(pool, user, row)
                    return
