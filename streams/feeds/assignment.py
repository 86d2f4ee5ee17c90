"""The users that a worker owns, from one rebalance to the next."""

from streams.runtime.shards import shards_in
from streams.state.published import PublishedFeeds


class Assignment:
    def __init__(self, partitions: set[int], count: int, feed_size: int) -> None:
        """`partitions` are this worker's, of the `count` that `activity` has."""
        self.partitions = partitions
        self.shards = shards_in(partitions, count)
        self.published = PublishedFeeds(feed_size)
