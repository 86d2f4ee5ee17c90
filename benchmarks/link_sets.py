"""The sets that linking is trained and scored on, and the scores."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from models.events.types import News
from models.graph.core import CoreGraph
from models.graph.master import read_master
from models.graph.settings import MasterSettings
from models.news.mention import Mention

Row = dict[str, Any]
Found = Sequence[Sequence[Mention]]

FRESH_TRAPS = Path(__file__).parent / "link_traps"
COMPANY_LABELS = {"company", "corporate", "stock", "entity", "organization"}


class LinkingCorpus(NamedTuple):
    graph: CoreGraph
    text: list[Row]  # To train on, without its labels.
    scored: dict[tuple[str, str], list[Row]]  # By the name of the set and of its score.
    labelled: list[Row]


def chinese(data: Path) -> LinkingCorpus:
    master = read_master(data / "china/securities.csv", data / "china/relations.csv", MasterSettings())
    news, cluener = read_rows(data / "china/news.jsonl"), read_rows(data / "ner/cluener.jsonl")
    scored = {
        ("traps", "passed"): read_rows(data / "traps/china.jsonl"),
        ("fresh traps", "passed"): read_rows(FRESH_TRAPS / "china.jsonl"),
        ("china/news odd rows", "recall"): news[1::2],
        ("cfsc", "precision"): read_rows(data / "ner/cfsc.jsonl"),
    }
    return LinkingCorpus(CoreGraph.build(master), news[::2] + cluener, scored, cluener)


def english(data: Path) -> LinkingCorpus:
    master = read_master(data / "us/securities.csv", None, MasterSettings())
    fire, finentity = read_rows(data / "ner/fire.jsonl"), read_rows(data / "ner/finentity.jsonl")
    scored = {
        ("traps", "passed"): read_rows(data / "traps/us.jsonl"),
        ("fresh traps", "passed"): read_rows(FRESH_TRAPS / "us.jsonl"),
        ("finentity", "recall"): finentity,
        ("finentity", "precision"): finentity,
    }
    return LinkingCorpus(
        CoreGraph.build(master), read_rows(data / "stocknet/news.jsonl") + fire, scored, fire
    )


def read_rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def stories(rows: Sequence[Row]) -> list[News]:
    """Without the gold fields."""
    return [
        News(row["id"], 0.0, row["title"], row.get("body", ""), tuple(row.get("tickers", ()))) for row in rows
    ]


def traps_passed(rows: Sequence[Row], found: Found) -> float:
    """The share of stories that link all that they must, and nothing that they must not."""
    pairs = zip(rows, map(_symbols, found), strict=True)
    return sum(
        linked >= set(row["must"]) and linked.isdisjoint(row["must_not"]) for row, linked in pairs
    ) / len(rows)


def recall(rows: Sequence[Row], found: Found) -> float:
    pairs = zip(rows, map(_symbols, found), strict=True)
    hits = [symbol in linked for row, linked in pairs for symbol in set(row["gold_symbols"])]
    return sum(hits) / len(hits)


def precision(rows: Sequence[Row], found: Found) -> float:
    """The share of spans linked to a stock that overlap one labelled as a company."""
    hits = [
        any(start < b and a < end for a, b, label in row["gold_spans"] if label in COMPANY_LABELS)
        for row, mentions in zip(rows, found, strict=True)
        for start, end in {(m.start, m.end) for m in mentions if (m.entity or "").startswith("stock:")}
    ]
    return sum(hits) / len(hits)


def company_f1(rows: Sequence[Row], found: Found) -> float:
    """Of exact spans, linked or not."""
    gold = {
        (n, a, b) for n, row in enumerate(rows) for a, b, label in row["gold_spans"] if label == "company"
    }
    ours = {(n, m.start, m.end) for n, ms in enumerate(found) for m in ms if m.kind in ("company", "stock")}
    return 2 * len(gold & ours) / (len(gold) + len(ours))


def _symbols(mentions: Sequence[Mention]) -> set[str]:
    return {m.entity.removeprefix("stock:") for m in mentions if m.entity and m.entity.startswith("stock:")}
