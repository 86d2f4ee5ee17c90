"""Retrievers that follow a user's holdings and other interests."""

from dataclasses import dataclass

from models.arrays import Flags, Indices, Records, leaf
from models.events.types import SUBJECT_SALIENCE
from models.ranking.index.entries import ENTITIES
from models.ranking.index.neighbours import MAX_NEIGHBOURS
from models.ranking.request import Context
from models.ranking.retrieval.pool import CandidatePool, take, take_row
from models.ranking.retrieval.postings import Postings, PostingsBuilder, posting_list
from models.ranking.row_sets import has_row
from models.ranking.users import HOLDS, UserInterests, interests_of

# Quotas, which are divided among a user's interests by weight.
FOR_INTERESTS, FOR_NEIGHBOURS = 32, 16
LARGE_PORTFOLIO = 32  # Holdings. Beyond this, the budget can run out before each has had its turn.


@dataclass(frozen=True)
class LargePortfolioRetriever:
    """For a user with many holdings, the best articles about any of them."""

    postings: PostingsBuilder
    source = "the top stories about the user's holdings"

    def retrieve(self, context: Context, pool: CandidatePool) -> None:
        index, top = context.window.index, self.postings.of(context.window).top
        is_held = index.scratch("is_held", len(index.neighbours), bool)
        _top_about_holdings(context.users.interests, top, index.entries, is_held, pool)


@dataclass(frozen=True)
class InterestRetriever:
    """The best articles on each interest and on its neighbours in the graph, and one about each holding."""

    postings: PostingsBuilder
    source = "the user's interests"

    def retrieve(self, context: Context, pool: CandidatePool) -> None:
        index, postings = context.window.index, self.postings.of(context.window)
        _by_interest(context.users.interests, postings, index.entries, index.neighbours, pool)


@leaf
def _top_about_holdings(
    batch: UserInterests, top: Indices, entries: Records, is_held: Flags, pool: CandidatePool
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
            for j in range(ENTITIES):
                if entry["salience"][j] < SUBJECT_SALIENCE:
                    break
                if is_held[entry["entities"][j]]:
                    take_row(pool, user, row)
            if pool.counts[user] >= most:
                break
        for interest in interests:
            is_held[interest["entity"]] = False


@leaf
def _by_interest(
    batch: UserInterests, postings: Postings, entries: Records, neighbours: Records, pool: CandidatePool
) -> None:
    for user in range(len(pool.counts)):
        interests, total = interests_of(batch, user), 1e-9
        for interest in interests:
            total += interest["traded"] + interest["read"]
        for interest in interests:
            entity, share = interest["entity"], (interest["traded"] + interest["read"]) / total
            rows, near = posting_list(postings, entity), neighbours[entity]
            if interest["relation"] == HOLDS:
                _take_first_about(pool, user, rows, entity, entries)
            take(pool, user, rows, int(FOR_INTERESTS * share + 0.7))
            for j in range(MAX_NEIGHBOURS):
                quota = int(FOR_NEIGHBOURS * share * near["strength"][j] + 0.4)
                if quota:
                    rows = posting_list(postings, near["entities"][j])
                    take(pool, user, rows, quota)


@leaf
def _take_first_about(pool: CandidatePool, user: int, rows: Indices, entity: int, entries: Records) -> None:
    """An entity's list also has articles that only mention it, or are about its neighbours."""
    for row in rows:
        if not has_row(pool.unavailable, user, row):
            entry = entries[row]
            for j in range(ENTITIES):
                if entry["entities"][j] == entity and entry["salience"][j] >= SUBJECT_SALIENCE:
                    take_row(pool, user, row)
                    return
