"""Links stories to the graph: plain text, then candidates and tags, then evidence, then salience."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import msgspec
import xxhash

from models.errors import InputError
from models.events.types import Article, News
from models.graph.core import CoreGraph
from models.linking.catalogue import Catalogue
from models.linking.dictionary import Dictionary
from models.linking.evidence import Evidence
from models.linking.lessons import Lessons
from models.linking.lexicon import Lexicon
from models.linking.mention import Kind, Mention, Span
from models.linking.names import Candidate
from models.linking.salience import Salience
from models.linking.text import Normaliser, Plain

if TYPE_CHECKING:
    from models.linking.tagger.model import Tagger

FORMAT = 1
BATCH = 512  # Stories read at once, which bounds memory.


class Reading(NamedTuple):
    """All that the linker made of one story."""

    story: News
    plain: Plain
    candidates: list[Candidate]
    links: list[Candidate]
    tagged: list[Span]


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
        entities = self._salience.of(reading.plain, reading.links, reading.story.tickers)
        fields = {field: getattr(reading.story, field) for field in News.__struct_fields__}
        return Article(**fields, entities=entities, linker=self.version)

    def mentions_in(self, reading: Reading) -> list[Mention]:
        """Each link, once for each share class, and what the tagger found besides."""
        covering = {place: span for span in reading.tagged for place in range(span.start, span.end)}
        unlinked = dict.fromkeys(span for span in reading.tagged if span.kind != "other")
        found: list[tuple[int, int, str, str | None]] = []
        for link in reading.links:
            start, end = link.start, link.end
            spans = {covering[place] for place in range(start, end) if place in covering}
            if not link.is_company and any(
                span.kind == "company" and span.end - span.start > end - start for span in spans
            ):
                continue  # The trade in an unknown company's name.
            for span in spans & unlinked.keys():
                del unlinked[span]
                # People's labels know where a name ends better than the master does: 招商银行|北京分行.
                if (
                    self.lessons.labelled
                    and span.kind == "company"
                    and span.start <= start
                    and end <= span.end
                ):
                    start, end = span.start, span.end
            found += [(start, end, entity.partition(":")[0], entity) for entity in link.entities]
        found += [(*span, None) for span in unlinked]
        mentions = []
        for start, end, kind, entity in sorted(found, key=lambda item: item[0]):
            start, end = reading.plain.original_span(start, end)
            mentions.append(Mention(start, end, reading.plain.original[start:end], cast(Kind, kind), entity))
        return mentions

    def _tag(self, plains: Sequence[Plain]) -> list[list[Span]]:
        return self.tagger.tag([plain.text for plain in plains]) if self.tagger else [[] for _ in plains]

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
            from models.linking.tagger.model import Tagger  # torch takes seconds to import.

            tagger = Tagger.load(folder / "tagger.safetensors", stored.lexicon)
        linker = cls(graph, stored.catalogue, stored.lexicon, stored.lessons, tagger)
        linker.version = stored.version
        return linker
