import openpyxl
import pytest

from models.embedding.edge_list import read_edges
from models.errors import InputError

PLAIN, WEIGHTED = [("a", "b", 1), ("b", "c", 1)], [("a", "b", 2), ("b", "c", 0.5)]


def edges_in(path):
    names, *columns = read_edges(path)
    return [(names[source], names[target], weight) for source, target, weight in zip(*columns, strict=True)]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("source,target\na,b\nb,c\n", PLAIN),
        ("a,b\r\n\r\nb,c", PLAIN),
        ("a b\nb   c\n", PLAIN),
        ("# A graph, undirected\n# Nodes: 3 Edges: 2\n# FromNodeId\tToNodeId\na\tb\nb\tc\n", PLAIN),
        ("% sym weighted\na b 2\nb c 0.5\n", WEIGHTED),
        ("a b {'weight': 2}\nb c {'weight': 0.5}\n", WEIGHTED),
        ("a b {}\nb c {}\n", PLAIN),
        ("source target weight\na b 2\nb c 5e-1\n", WEIGHTED),
        ("My export\n\nWeight;Target;Source\n2;b;a\n0,5;c;b\n", WEIGHTED),
        ("Source,Target,Type,Id,Weight\na,b,Undirected,0,2\nb,c,Undirected,1,0.5\n", WEIGHTED),
        ("source,relation,target\na,supplies,b\nsource,relation,target\nb,holds,c\n", PLAIN),
        ("source,target,shares\na,b,2\nb,c,0.5\n", PLAIN),
        ("buyer,seller,deals\na,b,2\nb,c,0.5\n", WEIGHTED),
        ("user,item\n1,2\n", [("1", "2", 1)]),
        ("007,7\n007,7\n", [("007", "7", 1)] * 2),
        ("a,b,2\nb,c,\nc,d\n", [("a", "b", 2), ("b", "c", 1), ("c", "d", 1)]),
        ('"Apple, Inc.",#tech\n#tech,NA\n', [("Apple, Inc.", "#tech", 1), ("#tech", "NA", 1)]),
        ("起点,终点\n贵州茅台,白酒\n".encode("gbk"), [("贵州茅台", "白酒", 1)]),
        ("source\ttarget\na\tb\nb\tc\n".encode("utf-16"), PLAIN),
    ],
)
def test_lists_as_people_save_them(tmp_path, content, expected):
    (path := tmp_path / "edges.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    assert edges_in(path) == expected


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (("source", "target", "weight"), *WEIGHTED):
        book.active.append(row)
    book.save(tmp_path / "edges.xlsx")
    assert edges_in(tmp_path / "edges.xlsx") == WEIGHTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "there are no edges"),
        ("source,target\n", "there are no edges"),
        ("source,target\na,b\nc\n", "line 3: an edge needs a source and a target"),
        ("a,b\n,c\n", "line 2: an edge needs a source and a target"),
        ("a,b,1\nb,c,heavy\n", "line 2: the weight 'heavy' is not a number"),
        ("a,b,-1\n", "line 1: the weight '-1' is not between"),
        ("source,target,weight\na,b,inf\n", "line 2: the weight 'inf' is not a number"),
        ("source,target\na,b\nApple, Inc.,b\n", "line 3: over 2 cells"),
        ("a,b,0\n", "every weight is 0"),
    ],
)
def test_a_bad_list_is_refused_with_its_place_and_cause(tmp_path, content, cause):
    (path := tmp_path / "edges.csv").write_text(content)
    with pytest.raises(InputError, match=f"edges.csv: {cause}"):
        read_edges(path)
