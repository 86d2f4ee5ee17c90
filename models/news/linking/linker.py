"""Links stories to the graph: plain text, then candidates and tags, then evidence, then salience."""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import xxhash
from msgspec.structs import replace

from models.errors import InputError
from models.events.types import Article, News
from models.graph.core import CoreGraph
from models.news.importance.model import ImportanceModel
from models.news.importance.passages import Passages
from models.news.linking.analysis import StoryAnalysis
from models.news.linking.candidates import CandidateFinder
from models.news.linking.disambiguation import Disambiguator, in_doubt
from models.news.linking.name_index import NameIndex
from models.news.linking.other_symbols import other_symbols
from models.news.linking.rules_digest import rules_digest
from models.news.linking.training_record import TrainingRecord
from models.news.mention import Mention, Span
from models.news.names import Candidate
from models.news.subjects.salience import Salience
from models.news.tagger.model import Tagger
from models.news.tagger.overrides import LabelOverrides
from models.news.text.boilerplate import boilerplate, lead_start
from models.news.text.lexicon import Lexicon
from models.news.text.plain import Normaliser, PlainText
from models.news.topics import TopicMatcher

FORMAT = 1
BATCH = 512  # Stories read at once, which bounds memory.


class _LinkerHeader(msgspec.Struct):
    format: int


class _StoredLinker(_LinkerHeader):
    data_digest: str = msgspec.field(name="version")
    name_index: NameIndex = msgspec.field(name="catalogue")
    lexicon: Lexicon
    record: TrainingRecord = msgspec.field(name="lessons")


class Linker:
    def __init__(
        self,
        graph: CoreGraph,
        name_index: NameIndex,
        lexicon: Lexicon,
        record: TrainingRecord,
        tagger: Tagger | None = None,
    ) -> None:
        self.graph = graph
        self.name_index = name_index
        self.lexicon = lexicon
        self.record = record
        self.tagger = tagger
        self.normaliser = Normaliser(lexicon.simplified)
        self._finder = CandidateFinder(name_index, lexicon, graph.master.securities)
        self._disambiguator = Disambiguator(graph)
        self.salience = Salience(graph, record.subjects)
        self._templates = frozenset(record.subjects.templates)
        self.importance = ImportanceModel()
        self._topics = TopicMatcher(graph)
        self._overrides = LabelOverrides(record.labelled) if tagger and record.labelled else None

    @cached_property
    def version(self) -> str:
        """Changes with anything that the output depends on, so that stored articles are linked again."""
        parts = self._data_digest, rules_digest(), self.importance.digest()
        return xxhash.xxh3_64_hexdigest(" ".join(parts).encode())

    @cached_property
    def _data_digest(self) -> str:
        edges = self.graph.ids, self.graph.sources.tobytes(), self.graph.targets.tobytes()
        tagger = self.tagger.digest() if self.tagger else ""
        parts = FORMAT, self.name_index, self.lexicon, self.record.subjects, edges, tagger
        return xxhash.xxh3_64_hexdigest(msgspec.msgpack.encode(parts))

    @property
    def summary(self) -> dict[str, Any]:
        """For the manifest."""
        return {
            "names": len(self.name_index.names),
            "tagger": self.tagger is not None,
            "importance": self.importance.summary(),
            **self.record.summary(),
        }

    def link(self, news: Sequence[News]) -> list[Article]:
        return [self.article(analysis) for analysis in self.analyse(news, tag_all=False)]

    def mentions(self, news: Sequence[News]) -> list[list[Mention]]:
        return [self.mentions_in(analysis) for analysis in self.analyse(news)]

    def analyse(self, news: Sequence[News], *, tag_all: bool = True) -> Iterator[StoryAnalysis]:
        """Without `tag_all` the articles are the same, but the mentions lack most unlinked names."""
        for first in range(0, len(news), BATCH):
            stories = news[first : first + BATCH]
            plains = [self.normaliser.plain(story.title, story.body) for story in stories]
            skips = [boilerplate(p, s.source, self._templates) for s, p in zip(stories, plains, strict=True)]
            found = list(map(self._finder.candidates, plains, skips))
            tags = self._tag(plains, None if tag_all else found)
            for story, plain, skip, candidates, tagged in zip(
                stories, plains, skips, found, tags, strict=True
            ):
                links = self._disambiguator.links(plain.text, candidates, tagged, story.tickers)
                yield StoryAnalysis(story, plain, candidates, links, tagged, lead_start(plain, skip))

    def article(self, analysis: StoryAnalysis) -> Article:
        entities = self.salience.of(analysis.layout(), analysis.credible_tickers(), analysis.story.source)
        companies = [(link.start, link.end) for link in analysis.links if link.is_company]
        entities = self._with_listings(entities | self._topics.saliences(analysis.plain, companies))
        fields = {field: getattr(analysis.story, field) for field in News.__struct_fields__}
        others = other_symbols(analysis.story, analysis.plain.text, entities, self.name_index.tickers)
        return self.assessed(Article(**fields, other_symbols=others, entities=entities), analysis.passages())

    def assessed(self, article: Article, passages: Passages) -> Article:
        """An article that already has this linker's entities, with its importance too."""
        importance, event = self.importance.assess(article, passages)
        return replace(article, linker=self.version, importance=importance, event=event)

    def with_importance(self, importance: ImportanceModel) -> "Linker":
        linker = copy(self)
        linker.importance = importance
        vars(linker).pop("version", None)  # Cached.
        return linker

    def mentions_in(self, analysis: StoryAnalysis) -> list[Mention]:
        # Only people's labels teach where a name ends better than the master does.
        return analysis.mentions(widen=bool(self.record.labelled))

    def _with_listings(self, entities: dict[str, float]) -> dict[str, float]:
        """A story on one listing of a company is as much on its others. The most salient come first."""
        complete: dict[str, float] = {}
        for entity, salience in sorted(entities.items(), key=lambda item: -item[1]):
            for each in (entity, *self.graph.listings.get(entity, ())):
                complete.setdefault(each, salience)
        return complete

    def _tag(
        self, plains: Sequence[PlainText], candidates: Sequence[list[Candidate]] | None
    ) -> list[list[Span]]:
        """Given the candidates, only the headline and the sentences where one is in doubt."""
        if not self.tagger:
            return [[] for _ in plains]
        texts = [plain.text for plain in plains]
        places = [[0, *(c.start for c in in_doubt(found))] for found in candidates] if candidates else None
        tagged = self.tagger.tag(texts, places)
        return list(map(self._overrides.correct, texts, tagged)) if self._overrides else tagged

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        stored = _StoredLinker(FORMAT, self._data_digest, self.name_index, self.lexicon, self.record)
        (folder / "linker.json").write_bytes(msgspec.json.encode(stored))
        self.importance.save(folder / "importance.json")
        if self.tagger:
            self.tagger.save(folder / "tagger.msgpack")

    @classmethod
    def load(cls, folder: Path, graph: CoreGraph) -> "Linker":
        data = (folder / "linker.json").read_bytes()
        if (found := msgspec.json.decode(data, type=_LinkerHeader).format) != FORMAT:
            raise InputError(
                f"{folder / 'linker.json'} has format {found}, and this version reads only {FORMAT}"
            )
        stored = msgspec.json.decode(data, type=_StoredLinker)
        tagger = None
        if (folder / "tagger.msgpack").exists():
            tagger = Tagger.load(folder / "tagger.msgpack", stored.lexicon)
        elif (folder / "tagger.safetensors").exists():
            from models.news.tagger.export import convert_weights  # torch takes seconds to import.

            tagger = convert_weights(folder / "tagger.safetensors", stored.lexicon)
        linker = cls(graph, stored.name_index, stored.lexicon, stored.record, tagger)
        linker._data_digest = stored.data_digest
        linker.importance = ImportanceModel.load(folder / "importance.json")
        return linker
