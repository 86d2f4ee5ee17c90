"""Articles linked per CPU-second, beside bert-base-NER feeding the same linker"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from benchmarks.link_bert import with_bert
from benchmarks.link_sets import english, read_rows, stories
from benchmarks.measure import measure, print_table
from models.events.types import News
from models.news.linking.linker import Linker
from models.news.linking.settings import LinkingSettings
from models.news.linking.training import train_linker

BODY = 3000  # Characters.


def run(data: Path, quick: bool) -> None:
    market = english(data)
    ours = train_linker(
        market.graph, stories(market.text[:: 10 if quick else 1]), LinkingSettings(), threads=1
    )
    plain = Linker(market.graph, ours.name_index, ours.lexicon, ours.record)
    linkers = {"tagger": ours, "no tagger": plain, "bert-base-NER": with_bert(plain)}

    headlines = stories(read_rows(data / "stocknet/news.jsonl"))[::50][: 128 if quick else 1024]
    wire = " ".join(row["title"] for row in read_rows(data / "ner/finentity.jsonl"))
    bodies = [News(str(n), 0.0, "", wire[n * BODY : (n + 1) * BODY]) for n in range(4 if quick else 24)]
    texts = {"headlines": headlines, f"{BODY:,}-character bodies": bodies}
    table = []
    for name, news in texts.items():
        rates = [_rate(linker, news) for linker in linkers.values()]
        table.append([name, *rates, f"{rates[0] / rates[-1]:.0f}×"])
    print_table("Articles per CPU-second, models already loaded", ["", *linkers, "tagger / bert"], table)

    rates = [[name, len(news) / measure(partial(ours.link, news))[1].cpu] for name, news in texts.items()]
    print_table("The same with subjects and importance, as a worker links them", ["", "tagger"], rates)

    long_wire = wire * (500_000 // len(wire) + 1)
    sizes = (4_000, 20_000, 100_000, 500_000)
    times = [[size, 1000 / _rate(ours, [News("", 0.0, "", long_wire[:size])])] for size in sizes]
    print_table("One long article", ["characters", "CPU ms"], times)


def _rate(linker: Linker, news: Sequence[News]) -> float:
    linker.mentions([News("", 0.0, "Warming up")])
    return len(news) / measure(partial(linker.mentions, news))[1].cpu
