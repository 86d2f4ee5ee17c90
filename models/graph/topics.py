"""Topics such as oil or interest rates, and the industries that each moves by default."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import msgspec

from models.graph.names import is_fund_name
from models.graph.securities import Security

MOVES = "moves"  # The relation from a topic to what it moves. Its weight is the strength, from 0 to 1.
# By default it moves only index funds: edges to every sector would bring all stocks close together.
MARKET = "topic:market"


class Topic(msgspec.Struct, frozen=True):
    """One table of topics.toml, which explains the fields."""

    name: str
    chinese: str
    phrases: str
    words: str = ""
    funds: str = ""
    moves: dict[str, str] = {}


@cache
def default_topics() -> dict[str, Topic]:
    """By entity id."""
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {f"topic:{key}": msgspec.convert(table, Topic) for key, table in tables.items()}


def alternatives(text: str) -> list[str]:
    return [each for each in text.replace("\n", "").split("|") if each]


def topic_named(name: str) -> str:
    """The id of the default topic that goes by this name in either language, or else of a new one."""
    for entity, topic in default_topics().items():
        names = (entity.removeprefix("topic:"), topic.name, topic.chinese, *alternatives(topic.phrases))
        if name.lower() in names or name.lower().removesuffix("s") in names:
            return entity
    return f"topic:{name}"


def default_topic_edges(securities: Sequence[Security]) -> Iterator[tuple[str, str, float]]:
    """Each topic, an industry, concept or fund that it moves, and the strength."""
    industries = dict.fromkeys(name for each in securities for chain in each.industries for name in chain)
    concepts = dict.fromkeys(name for security in securities for name in security.concepts)
    funds = [security for security in securities if is_fund_name(security.name)]
    for entity, topic in default_topics().items():
        # The strongest comes last, and so stands.
        for strength, pattern in sorted(topic.moves.items()):
            for industry in filter(_searcher(pattern).search, industries):
                yield entity, f"industry:{industry}", float(strength)
        if "1" in topic.moves:  # Vendors' concepts are looser than industries.
            for concept in filter(_searcher(topic.moves["1"]).search, concepts):
                yield entity, f"concept:{concept}", 0.5
        for fund in funds if topic.funds else ():
            if _searcher(topic.funds).search(fund.name):
                yield entity, f"stock:{fund.symbol}", 1.0


def _searcher(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace("\n", ""), re.IGNORECASE)
