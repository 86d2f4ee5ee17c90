"""Links stories to the graph: plain text, then candidates and tags, then evidence, then salience."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import xxhash

from models.errors import InputError
from models.events.types import Article, News
from models.graph.core import CoreGraph
from models.news.linking.catalogue import Catalogue
from models.news.linking.dictionary import Dictionary
from models.news.linking.evidence import Evidence
from models.news.linking.lessons import Lessons
from models.news.linking.lexicon import Lexicon
from models.news.linking.mention import Mention, Span
from models.news.linking.reading import Reading
from models.news.linking.salience import Salience
from models.news.linking.tagger.memory import Memory
from models.news.linking.text import Normaliser, Plain

if TYPE_CHECKING:
    from models.news.linking.tagger.model import Tagger

FORMAT = 1
BATCH = 512  # Stories read at once, which bounds memory.


class _Header(msgspec.Struct):
    format: int


class _Stored(_Header):
    version: str
    catalogue: Catalogue
    lexicon: Lexicon
    lessons: Lessons


class Linker:
    def __init__(
        self,
        graph: CoreGraph,
        catalogue: Catalogue,
        lexicon: Lexicon,
        lessons: Lessons,
        tagger: "Tagger | None" = None,
    ) -> None:
        self.graph = graph
        self.catalogue = catalogue
        self.lexicon = lexicon
        self.lessons = lessons
        self.tagger = tagger
        self.normaliser = Normaliser(lexicon.simplified)
        self._dictionary = Dictionary(catalogue, lexicon)
        self._evidence = Evidence(graph)
        self._salience = Salience(graph)
        self._memory = Memory(lessons.labelled) if tagger and lessons.labelled else None

    @cached_property
    def version(self) -> str:
        """A digest of everything that the output depends on."""
        edges = self.graph.ids, self.graph.sources.tobytes(), self.graph.targets.tobytes()
        parts = FORMAT, self.catalogue, self.lexicon, edges, self.tagger.digest() if self.tagger else ""
        return xxhash.xxh3_64_hexdigest(msgspec.msgpack.encode(parts))

    @property
    def summary(self) -> dict[str, Any]:
        """For the manifest."""
        return {
            "names": len(self.catalogue.names),
            "tagger": self.tagger is not None,
            **self.lessons.summary(),
        }

    def link(self, news: Sequence[News]) -> list[Article]:
        return [self.article(reading) for reading in self.read(news)]

    def mentions(self, news: Sequence[News]) -> list[list[Mention]]:
        return [self.mentions_in(reading) for reading in self.read(news)]

    def read(self, news: Sequence[News]) -> Iterator[Reading]:
        for first in range(0, len(news), BATCH):
            stories = news[first : first + BATCH]
            plains = [self.normaliser.plain(story.title, story.body) for story in stories]
            for story, plain, tagged in zip(stories, plains, self._tag(plains), strict=True):
                candidates = self._dictionary.candidates(plain)
                links = self._evidence.links(plain.text, candidates, tagged, story.tickers)
                yield Reading(story, plain, candidates, links, tagged)

    def article(self, reading: Reading) -> Article:
        entities = self._salience.of(reading.plain, reading.links, reading.credible_tickers())
        fields = {field: getattr(reading.story, field) for field in News.__struct_fields__}
        return Article(**fields, entities=entities, linker=self.version)

    def mentions_in(self, reading: Reading) -> list[Mention]:
        # Only people's labels teach where a name ends better than the master does.
        return reading.mentions(widen=bool(self.lessons.labelled))

    def _tag(self, plains: Sequence[Plain]) -> list[list[Span]]:
        texts = [plain.text for plain in plains]
        tagged = self.tagger.tag(texts) if self.tagger else [[] for _ in texts]
        return list(map(self._memory.correct, texts, tagged)) if self._memory else tagged

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        stored = _Stored(FORMAT, self.version, self.catalogue, self.lexicon, self.lessons)
        (folder / "linker.json").write_bytes(msgspec.json.encode(stored))
        if self.tagger:
            self.tagger.save(folder / "tagger.safetensors")

    @classmethod
    def load(cls, folder: Path, graph: CoreGraph) -> "Linker":
        data = (folder / "linker.json").read_bytes()
        if (found := msgspec.json.decode(data, type=_Header).format) != FORMAT:
            raise InputError(
                f"{folder / 'linker.json'} has format {found}, and this version reads only {FORMAT}"
            )
        stored = msgspec.json.decode(data, type=_Stored)
        tagger = None
        if (folder / "tagger.safetensors").exists():
            from models.news.linking.tagger.model import Tagger  # torch takes seconds to import.

            tagger = Tagger.load(folder / "tagger.safetensors", stored.lexicon)
        linker = cls(graph, stored.catalogue, stored.lexicon, stored.lessons, tagger)
        linker.version = stored.version
        return linker
