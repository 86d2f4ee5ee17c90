"""GNewsRec's user-article-topic graph, kept as each node's sampled neighbours. It names no user.

An article two hops away is known by its gist, the mean word vector of its title. A reader is only ever
reached from an article, so one is stored with that edge, as the mean gist of what they had read before.
"""

from collections import defaultdict, deque

import torch
from torch import Tensor
from torch.nn import functional

from models.events.keys import key_of
from models.events.types import Click
from models.ranking.scoring.neural.layers import bag_mean, mean
from models.ranking.scoring.neural.texts import Texts, padded
from models.ranking.scoring.neural.topics import main_topics

READERS = 5  # Of an article: its first, since any other sample would depend on later clicks.
READS = 10  # Of a reader: their latest.
ARTICLES = 30  # Of a topic: at random.
DAY = 86_400


def topic_neighbours(texts: Texts, gists: Tensor, chances: Tensor) -> Tensor:
    """(topics, dim): the mean of some of each topic's articles, from their (articles, dim) gists."""
    sample = torch.randperm(len(gists))[: 10 * ARTICLES * chances.shape[1]]
    members = main_topics(texts.take(sample), chances) == torch.arange(chances.shape[1])[:, None]
    return mean(gists[sample], members & (members.cumsum(dim=1) <= ARTICLES))


def reader_edges(clicks: list[Click], ids: list[str], gists: Tensor) -> dict[str, Tensor]:
    """The edges between these articles and their readers. Edge 0 pads, and never exists."""
    row_of = {article: row for row, article in enumerate(ids, 1)}
    reads: defaultdict[str, deque[int]] = defaultdict(lambda: deque(maxlen=READS))
    edges: dict[int, list[int]] = {2**63 - 1: []}  # Above every key, so that a search lands on a row.
    pasts: list[list[int]] = [[]]
    times = [torch.inf]
    for click in clicks:
        row, past = row_of.get(click.article_id), reads[click.user_id]
        if row is None or row in past:
            continue
        if len(readers := edges.setdefault(key_of(click.article_id), [])) < READERS:
            readers.append(len(times))
            pasts.append(list(past))
            times.append((click.at // DAY + 1) * DAY)  # Workers learn of it with the next night's model.
        past.append(row)
    keys = sorted(edges)
    return {
        "read_keys": torch.tensor(keys),  # (read articles,)
        "read_edges": padded([edges[key] for key in keys], READERS),  # (read articles, READERS)
        "edge_reads": bag_mean(functional.pad(gists, (0, 0, 1, 0)), padded(pasts, READS)),  # (edges, dim)
        "edge_times": torch.tensor(times, dtype=torch.float64),  # (edges,)
    }


def edges_of(keys: Tensor, read_keys: Tensor, read_edges: Tensor) -> Tensor:
    """(articles, READERS) edges, all 0 for an article that nobody had read."""
    found = torch.searchsorted(read_keys, keys)
    return read_edges[found] * (read_keys[found] == keys)[:, None]
