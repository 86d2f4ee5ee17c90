"""A retriever by the user's graph vector."""

from dataclasses import dataclass

from models.arrays import Keys, leaf
from models.ranking.request import Context
from models.ranking.retrieval.pool import CandidatePool, take
from models.ranking.retrieval.postings import Postings, PostingsBuilder, posting_list
from models.ranking.users import UserInterests, interests_of

FOR_CENTROID = 4


@dataclass(frozen=True)
class CentroidRetriever:
    """The best articles in the cluster of the vector space that is nearest to the user."""

    postings: PostingsBuilder
    source = "the stories near the user's vector"

    def retrieve(self, context: Context, pool: CandidatePool) -> None:
        index, users = context.window.index, context.users
        lists = len(index.neighbours) + (users.vectors @ index.space.regions.T).argmax(axis=1)
        _by_centroid(users.interests, lists, self.postings.of(context.window), pool)


@leaf
def _by_centroid(batch: UserInterests, lists: Keys, postings: Postings, pool: CandidatePool) -> None:
    for user, number in enumerate(lists):
        if len(interests_of(batch, user)):
            take(pool, user, posting_list(postings, number), FOR_CENTROID)
