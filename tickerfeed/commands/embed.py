"""`tickerfeed embed`."""

from pathlib import Path
from typing import Annotated

import typer

from models.embedding.settings import EmbeddingSettings
from models.errors import InputError

USUAL = EmbeddingSettings()


def embed(
    edges: Annotated[Path, typer.Argument(help="Lines of source,target or source,target,weight.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="Where to save, in word2vec text format.")],
    dim: Annotated[int, typer.Option(help="Numbers in a vector.")] = USUAL.dim,
    walks: Annotated[int, typer.Option(help="Walks from each node in an epoch.")] = USUAL.walks,
    length: Annotated[int, typer.Option(help="Nodes in a walk.")] = USUAL.length,
    window: Annotated[int, typer.Option(help="How far a node's context reaches.")] = USUAL.window,
    epochs: Annotated[int, typer.Option(help="Each draws new walks.")] = USUAL.epochs,
    p: Annotated[float, typer.Option("--p", help="Under 1, walks tend to step back.")] = USUAL.p,
    q: Annotated[float, typer.Option("--q", help="Under 1, walks tend to move away.")] = USUAL.q,
    threads: Annotated[
        int | None, typer.Option(min=1, max=1024, help="Default: all cores. With 1, a run repeats exactly.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    encoding: Annotated[str | None, typer.Option(help="Of a list that is not Unicode or GBK.")] = None,
) -> None:
    """Run node2vec on any list of edges. They are undirected, and repeated ones add up."""
    from models.embedding.edge_list import read_edges
    from models.embedding.node2vec import node2vec
    from models.embedding.word2vec_file import replacing, words_for, write_vectors

    try:
        settings = EmbeddingSettings(dim, walks, length, window, epochs, p, q)
        "".encode(encoding or "utf-8")
    except (ValueError, LookupError) as error:
        raise InputError(str(error)) from None
    if output.is_file() and edges.is_file() and output.samefile(edges):
        raise InputError(f"{output} is the list of edges itself; save the vectors elsewhere")
    names, sources, targets, weights = read_edges(edges, encoding)
    words = words_for(names)
    with replacing(output) as file:
        vectors = node2vec(len(names), sources, targets, weights, settings, threads=threads, seed=seed)
        write_vectors(file, words, vectors)
