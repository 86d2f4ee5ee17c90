"""What a caller asks the pipeline for, and what its stages pass to each other."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

from models.arrays import Floats, Indices, Records
from models.ranking.index.snapshot import Memo, WindowSnapshot
from models.ranking.users import UserBatch


class Filter(Protocol):
    """Bars articles for some users. It runs before retrieval, so what it bars takes no candidate's place."""

    @property
    def explanation(self) -> str:
        """The answer to "why not shown?" for an article that it barred."""

    def exclude(self, context: "Context", excluded: Records) -> None:
        """Add to `excluded`, which has a set of rows for each user (see row_sets.py)."""


@runtime_checkable
class Particulars(Protocol):
    """A filter or rule that can add to its explanation."""

    def particulars(self, context: "Context", row: int) -> str:
        """For a context of one user, from whom the stage kept that row."""


@dataclass(frozen=True)
class Request:
    users: Mapping[str, bytes]  # Each user's profile, by id. An unknown user's is empty.
    surface: str = "feed"  # Which pipeline: a key of surfaces.SURFACES.
    size: int | None = None  # None takes the size in the settings.
    filters: Sequence[Filter] = ()  # Applied as well as the surface's own.
    variant: str | None = None  # Which of the engine's variants of the feed settings to use.
    rerank: bool = True  # False skips the neural reranker, to save time.
    # How well each live article answers a stock, a story or a search. Those at 0 are left out.
    relevance: Callable[[WindowSnapshot], Floats] | None = None
    newest_first: bool = False  # True keeps the surface's filters, and takes time for its order.
    paged: bool = False  # True also finds whether each list goes on.


@dataclass(frozen=True)
class Context(Memo):
    """What every stage is given: the request, some or all of its users, and the window."""

    request: Request
    users: UserBatch
    window: WindowSnapshot
    size: int


class Candidates(NamedTuple):
    """User i's are `rows[starts[i]:starts[i + 1]]`. Features and scores are in the order of `rows`."""

    starts: Indices  # (users + 1,)
    rows: Indices  # Of the article index.
