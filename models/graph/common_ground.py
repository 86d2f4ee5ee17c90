"""What two stocks have in common, in words. Every sentence is a fact of the graph or of the prices."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from models.graph.co_movement import co_movement
from models.graph.companies import SAME_COMPANY
from models.graph.core import IN_FUND, CoreGraph
from models.graph.topics import MOVES

MOST_FACTS = 2
LEAST_CORRELATION = 0.2  # To be worth saying, and it must also be three standard errors.
NOTHING_DIRECT = "No direct tie: they are near each other through other stocks, stories and investors"


class CommonGround:
    def __init__(self, graph: CoreGraph) -> None:
        self._graph, self._names = graph, graph.names
        self._edges: dict[int, dict[int, int]] = defaultdict(dict)  # Either end to the other end to the edge.
        for edge, (source, target) in enumerate(
            zip(graph.sources.tolist(), graph.targets.tolist(), strict=True)
        ):
            self._edges[source][target] = self._edges[target][source] = edge
        self._industries = {  # Narrowest first.
            graph.index[f"stock:{each.symbol}"]: [name for chain in each.industries for name in chain[::-1]]
            for each in graph.master.securities
        }
        self._news_days: dict[int, dict[int, int]] = defaultdict(dict)
        for first, second, days in zip(*(column.tolist() for column in graph.co_mentions[:3]), strict=True):
            self._news_days[first][second] = self._news_days[second][first] = days
        movement = co_movement(graph, graph.prices)
        self._series = dict(zip(movement.stocks.tolist(), movement.series, strict=True))
        self._least_correlation = max(LEAST_CORRELATION, 3 * movement.standard_error)

    def between(self, stock: int, others: Sequence[int]) -> list[str]:
        """The strongest facts for each of the others. Stocks are entity numbers."""
        reasons = []
        for other in others:
            facts = list(islice(self._direct_facts(stock, other), MOST_FACTS))
            reasons.append(". ".join(facts) or next(self._indirect_facts(stock, other), NOTHING_DIRECT))
        return reasons

    def _direct_facts(self, a: int, b: int) -> Iterator[str]:
        if self._graph.ids[b] in self._graph.listings.get(self._graph.ids[a], ()):
            yield "Another listing of the same company"
            return
        if b in self._edges[a]:
            yield self._stated(self._edges[a][b])
        if industry := next((name for name in self._industries[a] if name in self._industries[b]), None):
            yield f"Both are in {industry}"
        if a in self._series and b in self._series:
            correlation = float(self._series[a] @ self._series[b])
            if correlation >= self._least_correlation:
                yield f"Their prices move together (correlation {correlation:.2f})"
        if days := self._news_days[a].get(b):
            yield f"Named together in the news on {days} day{'s' * (days > 1)}"

    def _indirect_facts(self, a: int, b: int) -> Iterator[str]:
        """Through the third entity that the fewest others share."""
        for shared in sorted(
            self._edges[a].keys() & self._edges[b].keys(), key=lambda e: (len(self._edges[e]), e)
        ):
            edges = self._edges[a][shared], self._edges[b][shared]
            if all(self._graph.relations[edge] == "has_concept" for edge in edges):
                yield f"Both have the theme {self._names[shared]}"
            else:
                yield ", and ".join(map(self._stated, edges))
        for shared in sorted(self._news_days[a].keys() & self._news_days[b].keys()):
            yield f"Each is named in the news with {self._names[shared]}"

    def _stated(self, edge: int) -> str:
        graph, relation = self._graph, self._graph.relations[edge]
        source, target = self._names[graph.sources[edge]], self._names[graph.targets[edge]]
        if relation == IN_FUND:
            return f"{source} is {float(f'{100 * graph.weights[edge]:.2g}'):g}% of {target}"
        verbs = {"issued_by": "is issued by", "in_industry": "is in", SAME_COMPANY: "is also listed as"}
        sentence = f"{source} {verbs.get(relation, relation.replace('_', ' '))} {target}"
        return sentence[0].upper() + sentence[1:] if relation == MOVES else sentence
