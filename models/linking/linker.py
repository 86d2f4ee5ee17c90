"""Links stories to the graph by the names and codes in the master."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import msgspec
import xxhash
from ahocorasick_rs import AhoCorasick, MatchKind

from models.events.types import Article, News
from models.linking.mention import Kind, Mention

if TYPE_CHECKING:
    from models.graph.core import CoreGraph

WORD = re.compile(r"[A-Za-z0-9]{2}")


class Linker:
    def __init__(self, graph: "CoreGraph", names: dict[str, str]) -> None:
        self.graph = graph
        self.names = names
        self.entities = list(names.values())
        self.matcher = AhoCorasick(list(names), matchkind=MatchKind.LeftmostLongest)
        self.version = xxhash.xxh3_64_hexdigest(msgspec.json.encode(names))
        self.summary: dict[str, Any] = {"names": len(names), "tagger": False}

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "names.json").write_bytes(msgspec.json.encode(self.names))

    @classmethod
    def load(cls, folder: Path, graph: "CoreGraph") -> "Linker":
        return cls(graph, msgspec.json.decode((folder / "names.json").read_bytes()))

    def mentions(self, news: Sequence[News]) -> list[list[Mention]]:
        return [self._mentions(f"{story.title}\n{story.body}") for story in news]

    def link(self, news: Sequence[News]) -> list[Article]:
        articles = []
        for story, mentions in zip(news, self.mentions(news), strict=True):
            counts = Counter(mention.entity for mention in mentions if mention.entity)
            counts.update(id for symbol in story.tickers if (id := f"stock:{symbol}") in self.graph.index)
            top = max(counts.values(), default=1)
            entities = {entity: count / top for entity, count in counts.most_common()}
            fields = {name: getattr(story, name) for name in News.__struct_fields__}
            articles.append(Article(**fields, entities=entities, linker=self.version))
        return articles

    def _mentions(self, text: str) -> list[Mention]:
        found = []
        for index, start, end in self.matcher.find_matches_as_indexes(text):
            if WORD.fullmatch(text[max(start - 1, 0) : start + 1]) or WORD.fullmatch(text[end - 1 : end + 1]):
                continue
            entity = self.entities[index]
            found.append(Mention(start, end, text[start:end], cast(Kind, entity.partition(":")[0]), entity))
        return found
