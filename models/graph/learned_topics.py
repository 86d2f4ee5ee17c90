"""Adds edges from a topic to the industries whose companies often appear in its stories."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from models.events.types import Article
from models.graph.core import CoreGraph
from models.graph.exposure import topic_targets
from models.graph.master import Relation
from models.graph.topics import MARKET, MOVES

MOST_STOCKS = 4  # A story on more is a round-up.
FEWEST_DAYS, FEWEST_COMPANIES = 5, 3  # One event, or one company's habit, makes no edge.
LEAST_LIFT = 4.0  # How much more often than chance the industry must be in the topic's stories.
FULL_SHARE = 0.1  # An industry with this share of its stories on the topic gets the greatest strength,
GREATEST_STRENGTH = 0.5  # which is below that of the surest default.


def with_learned_topics(graph: CoreGraph, articles: Sequence[Article]) -> CoreGraph:
    """Adds to the default edges and the user's, and overrides none."""
    chains = {f"stock:{each.symbol}": each.industry for each in graph.master.securities if each.industry}
    of_topic, of_industry, together = (
        Counter[str](),
        Counter[tuple[str, ...]](),
        Counter[tuple[str, tuple[str, ...]]](),
    )
    days, companies = defaultdict(set), defaultdict(set)
    total = 0
    for article in articles:
        stocks = [entity for entity in article.entities if entity in chains]
        if not 0 < len(stocks) <= MOST_STOCKS:
            continue
        topics = [each for each in article.entities if each.startswith("topic:") and each != MARKET]
        subjects = {chains[stock]: stock for stock in stocks if article.entities[stock] >= 0.5}
        total += 1
        of_topic.update(topics)
        of_industry.update(subjects.keys())
        for pair in ((topic, chain) for topic in topics for chain in subjects):
            together[pair] += 1
            days[pair].add(article.published_at // 86400)
            companies[pair].add(graph.listings.get(subjects[pair[1]], (subjects[pair[1]],))[0])

    targets = topic_targets(graph)
    settled = {(edge.source, edge.target) for edge in graph.master.relations}
    settled |= {
        (topic, graph.ids[to])
        for topic in of_topic
        if topic in graph.index
        for to in targets.row(graph.index[topic])
    }
    learned = []
    for (topic, chain), count in together.items():
        share = count / of_industry[chain]
        if (
            topic in graph.index
            and len(days[topic, chain]) >= FEWEST_DAYS
            and len(companies[topic, chain]) >= FEWEST_COMPANIES
            and share >= LEAST_LIFT * of_topic[topic] / total
            and not any((topic, f"industry:{name}") in settled for name in chain)
        ):
            strength = GREATEST_STRENGTH * min(share / FULL_SHARE, 1.0)
            learned.append(Relation(topic, MOVES, f"industry:{chain[-1]}", round(strength, 3)))
    return graph.with_edges(learned)
