import gc

import numpy as np
import pytest
from gensim.models import KeyedVectors

from models.embedding.node2vec import node2vec
from models.embedding.settings import EmbeddingSettings
from models.errors import InputError
from tickerfeed.commands.embed import embed


@pytest.fixture
def edges(tmp_path):
    path = tmp_path / "edges.csv"
    path.write_text("source,target,weight\n贵州茅台,白酒,2\n白酒,Brown Forman,1\n", encoding="utf-8")
    return path


def test_gensim_loads_the_vectors_that_were_trained(edges, caplog):
    embed(edges, output := edges.with_name("out.txt"), dim=20, threads=1)
    loaded = KeyedVectors.load_word2vec_format(output)
    assert loaded.index_to_key == ["贵州茅台", "白酒", "Brown_Forman"]
    assert "'Brown Forman' is saved as 'Brown_Forman'" in caplog.text
    graph = 3, np.int32([0, 1]), np.int32([1, 2]), np.float32([2, 1])
    np.testing.assert_allclose(
        loaded.vectors, node2vec(*graph, EmbeddingSettings(dim=20), threads=1), atol=1e-6
    )
    assert sorted(path.name for path in edges.parent.iterdir()) == ["edges.csv", "out.txt"]
    assert gc.isenabled()


def test_names_that_would_be_saved_alike_are_refused_and_the_old_file_stays(edges):
    edges.write_text("a b,a_b\n")
    (output := edges.with_name("out.txt")).write_text("old")
    with pytest.raises(InputError, match="would both be saved as 'a_b'"):
        embed(edges, output)
    assert output.read_text() == "old"


@pytest.mark.parametrize(
    ("output", "options", "cause"),
    [
        ("edges.csv", {}, "is the list of edges itself"),
        ("nowhere/out.txt", {}, "cannot write .*out.txt"),
        ("out.txt", {"p": 0}, "p must be from"),
        ("out.txt", {"encoding": "klingon"}, "unknown encoding"),
    ],
)
def test_bad_arguments_are_refused(edges, output, options, cause):
    with pytest.raises(InputError, match=cause):
        embed(edges, edges.parent / output, **options)
