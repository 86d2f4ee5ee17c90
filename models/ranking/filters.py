"""Filters bar articles for one user. What the controls bar for everyone is not live to begin with."""

from models.arrays import Records, leaf
from models.ranking.request import Context
from models.ranking.row_sets import add_row
from models.ranking.users import UserInterests, reads_of


class AlreadyReadFilter:
    explanation = "The user has read it."

    def exclude(self, context: Context, excluded: Records) -> None:
        _exclude_reads(context.users.interests, excluded)


@leaf
def _exclude_reads(batch: UserInterests, excluded: Records) -> None:
    for user in range(len(excluded)):
        for read in reads_of(batch, user):
            add_row(excluded, user, read["row"])
