"""Linking quality, with and without the tagger, and with bert-base-NER in its place"""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.link_sets import Row, chinese, company_f1, english, precision, recall, stories, traps_passed
from benchmarks.measure import measure, print_table
from models.graph.core import CoreGraph
from models.news.linking.linker import Linker
from models.news.linking.settings import LinkingSettings
from models.news.linking.training import train_linker


def run(data: Path, quick: bool) -> None:
    """A quick run leaves out the two slow parts: bert-base-NER, and training on people's labels."""
    market = chinese(data)
    linkers = _linkers(market.graph, market.text)
    _report("Chinese", linkers, market.scored)
    if not quick:
        _labelled(market.graph, market.text, market.labelled)

    market = english(data)
    linkers = _linkers(market.graph, market.text)
    if not quick:
        from benchmarks.link_bert import with_bert

        linkers["bert-base-NER"] = with_bert(linkers["no tagger"])
    _report("English", linkers, market.scored)


def _linkers(graph: CoreGraph, text: Sequence[Row]) -> dict[str, Linker]:
    news = stories(text)
    tagged, cost = measure(lambda: train_linker(graph, news, LinkingSettings(), threads=1))
    print(f"\n{tagged.summary['note']}, from {len(news):,} stories in {cost.cpu:.0f} CPU s")
    return {
        "master alone": train_linker(graph, [], LinkingSettings()),
        "no tagger": train_linker(graph, news, LinkingSettings(tagger=False)),
        "tagger": tagged,
    }


def _report(title: str, linkers: dict[str, Linker], scored: dict[tuple[str, str], list[Row]]) -> None:
    measures = {"passed": traps_passed, "recall": recall, "precision": precision}
    table = []
    for (name, how), rows in scored.items():
        scores = [measures[how](rows, linker.mentions(stories(rows))) for linker in linkers.values()]
        table.append([f"{name}, {how}", *scores])
    print_table(title, ["", *linkers], table)


def _labelled(graph: CoreGraph, text: Sequence[Row], rows: Sequence[Row]) -> None:
    """Every tenth row is held out, from the labels and from the unlabelled text alike."""
    held_out = rows[::10]
    unseen = {row["id"] for row in held_out}
    news = stories([row for row in text if row["id"] not in unseen])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "labelled.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows if row["id"] not in unseen))
        taught, cost = measure(lambda: train_linker(graph, news, LinkingSettings(), labelled=path, threads=1))
    linkers = {
        "no tagger": train_linker(graph, news, LinkingSettings(tagger=False)),
        f"tagger with labels ({cost.cpu:.0f} CPU s)": taught,
    }
    scores = [company_f1(held_out, linker.mentions(stories(held_out))) for linker in linkers.values()]
    print_table("CLUENER, every tenth row", ["", *linkers], [["company F1", *scores]])
