import pytest

from models.errors import InputError
from models.graph.core import CoreGraph
from models.graph.master import Master, Relation, Security

MASTER = Master(
    [
        Security("TSM", "TSMC", industry=("Tech", "Chips")),
        Security("AAPL", "Apple", "Apple Inc.", industry=("Tech", "Phones"), concepts=("5G",)),
        Security("KO", "Coca-Cola"),
    ],
    [Relation("stock:TSM", "supplies", "stock:AAPL", weight) for weight in (1.0, 2.0)],
)


def edges(graph):
    rows = zip(graph.sources, graph.relations, graph.targets, graph.weights, strict=True)
    return sorted(
        (graph.ids[source], kind, graph.ids[target], weight) for source, kind, target, weight in rows
    )


def test_each_membership_and_relation_is_one_typed_edge():
    assert edges(CoreGraph.build(MASTER)) == [
        ("industry:Chips", "part_of", "industry:Tech", 1),
        ("industry:Phones", "part_of", "industry:Tech", 1),
        ("stock:AAPL", "has_concept", "concept:5G", 1),
        ("stock:AAPL", "in_industry", "industry:Phones", 1),
        ("stock:AAPL", "issued_by", "company:Apple Inc.", 1),
        ("stock:KO", "issued_by", "company:Coca-Cola", 1),
        ("stock:TSM", "in_industry", "industry:Chips", 1),
        ("stock:TSM", "issued_by", "company:TSMC", 1),
        ("stock:TSM", "supplies", "stock:AAPL", 2),
    ]


def test_entities_are_sorted_and_named_for_readers():
    graph = CoreGraph.build(MASTER)
    assert graph.ids == sorted(graph.ids)
    assert [graph.names[graph.index[entity]] for entity in ("stock:TSM", "concept:5G")] == ["TSMC", "5G"]


def test_a_saved_graph_loads_the_same_unless_its_format_is_unknown(tmp_path):
    graph = CoreGraph.build(MASTER)
    graph.save(tmp_path)
    loaded = CoreGraph.load(tmp_path)
    assert (loaded.master, loaded.ids, edges(loaded)) == (MASTER, graph.ids, edges(graph))
    (tmp_path / "graph.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="format 99"):
        CoreGraph.load(tmp_path)
