"""A list of edges as people save it: any table, or names between spaces, with or without a header."""

import gc
import logging
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Indices
from models.errors import InputError
from models.graph.columns import RELATION_HEADINGS
from models.graph.relations import weight_of
from models.tables.headings import find_columns
from models.tables.reader import Row, read_rows

log = logging.getLogger(__name__)

HEADINGS = {
    "source": f"{RELATION_HEADINGS['source']} src node1 sourceid fromnodeid",
    "target": f"{RELATION_HEADINGS['target']} dst dest destination node2 targetid tonodeid",
    "weight": f"{RELATION_HEADINGS['weight']} value count",
}
TOP = 50  # How far down the header may be.
COMMENTS = ("#", "%")
NETWORKX_DATA = re.compile(r"\{(?:'weight': (\S+))?\}$")  # How `write_edgelist` ends a line.


class EdgeList(NamedTuple):
    names: list[str]  # Of the nodes, in order of first appearance.
    sources: Indices
    targets: Indices
    weights: Floats


class Layout(NamedTuple):
    """Where the cells of an edge are. A row may end before its weight."""

    source: int = 0
    target: int = 1
    weight: int = 2
    width: int = 3


def read_edges(path: Path, encoding: str | None = None) -> EdgeList:
    gc.disable()  # The rows are millions of objects with no cycles, and would be searched again and again.
    try:
        _, rows = read_rows(path, _is_header, encoding)
        return _edges(*_below_header(_split_at_spaces(rows)))
    except InputError as error:
        raise InputError(f"{path}: {error}".replace("set [master] encoding", "pass --encoding")) from None
    finally:
        gc.enable()


def _is_header(cells: Sequence[str]) -> bool:
    return {"source", "target"} <= find_columns(cells, HEADINGS, {}).keys()


def _is_comment(cells: list[str]) -> bool:
    """A hashtag can be a node too, but then it has a partner."""
    return cells[0].startswith(COMMENTS) and (cells[0][1:2] in " #%" or not any(cells[1:]))


def _split_at_spaces(rows: list[Row]) -> list[Row]:
    """Drops the comments too."""
    rows = [row for row in rows if not _is_comment(row.cells) or _is_header(row.cells)]
    if any(len(row.cells) > 1 for row in rows[:TOP]):
        return rows
    return [Row(line, NETWORKX_DATA.sub(r"\1", " ".join(cells)).split()) for line, cells in rows]


def _below_header(rows: list[Row]) -> tuple[Layout, list[Row]]:
    for index, (_, header) in enumerate(rows[:TOP]):
        if _is_header(header):
            found = {name: places[0] for name, places in find_columns(header, HEADINGS, {}).items()}
            if ignored := [name for place, name in enumerate(header) if name and place not in found.values()]:
                log.info("only source, target and weight are read, and not %s", ignored)
            layout = Layout(found["source"], found["target"], found.get("weight", -1), len(header))
            return layout, [row for row in rows[index + 1 :] if row.cells != header]
    if len(rows) > 1 and _heads_numbers(rows[0].cells, rows[1:]):
        log.info("line %d is taken for a header, over source, target and weight", rows[0].line)
        return Layout(), rows[1:]
    log.info("there is no header, so each line is taken for source, target and weight")
    return Layout(), rows


def _heads_numbers(first: list[str], rows: list[Row]) -> bool:
    """A header in words of the user's own shows only by standing over a column of numbers."""
    columns = zip(first, *(row.cells for row in rows), strict=False)
    return not any(map(_is_number, first)) and any(
        all(map(_is_number, islice(column, 1, None))) for column in columns
    )


def _is_number(text: str) -> bool:
    return text.lstrip("+-.")[:1].isdigit() and not text.strip("0123456789+-.,eE%")


def _edges(layout: Layout, rows: list[Row]) -> EdgeList:
    if not rows:
        raise InputError("there are no edges; expected lines of source,target or source,target,weight")
    source, target, weight, width = layout
    needed = max(source, target)
    nodes: dict[str, int] = {}
    ends: list[int] = []
    weights = np.ones(len(rows), np.float32)
    for index, (line, cells) in enumerate(rows):
        try:
            if len(cells) <= needed or not (cells[source] and cells[target]):
                raise InputError("an edge needs a source and a target")
            if len(cells) > width and any(cells[width:]):
                raise InputError(
                    f"over {width} cells; quote a name that holds the separator, or add a header that "
                    "names source, target and weight"
                )
            if 0 <= weight < len(cells):
                weights[index] = weight_of(cells[weight])
        except InputError as error:
            raise InputError(f"line {line}: {error}") from None
        ends += nodes.setdefault(cells[source], len(nodes)), nodes.setdefault(cells[target], len(nodes))
    if not weights.any():
        raise InputError("every weight is 0")
    sources, targets = np.array(ends, np.int32).reshape(-1, 2).T
    return EdgeList(list(nodes), sources, targets, weights)
