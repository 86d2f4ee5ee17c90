"""Builds a linker: names from the master, their usage from the news, and a tagger taught by both."""

import logging
import random
from collections.abc import Sequence
from pathlib import Path

from models.events.types import News
from models.graph.core import CoreGraph
from models.news.linking.analysis import StoryAnalysis
from models.news.linking.distant_labels import distant_examples
from models.news.linking.linker import Linker
from models.news.linking.name_index import build_name_index
from models.news.linking.settings import LinkingSettings
from models.news.linking.training_record import TrainingRecord
from models.news.linking.usage import NameUsage
from models.news.linking.usage_training import learn_usage
from models.news.subjects.salience import SubjectStatistics
from models.news.subjects.training import fit_weights, learn_records
from models.news.tagger.examples import Example, read_labelled
from models.news.tagger.model import Tagger
from models.news.text.boilerplate import learn_templates
from models.news.text.frequencies import build_lexicon, rare_chinese_words
from models.news.text.plain import Normaliser, has_han

SAMPLED_CHARACTERS = 2_000_000  # Of more news than this, a random sample is read.
FEWEST_SENTENCES = 300  # With fewer that name a company, a tagger would learn them by heart.

log = logging.getLogger(__name__)


def train_linker(
    graph: CoreGraph,
    news: Sequence[News],
    settings: LinkingSettings,
    *,
    labelled: Path | None = None,
    previous: Linker | None = None,
    threads: int | None = None,
    seed: int = 0,
) -> Linker:
    """Names always follow the master. What `previous` learned from the news is kept while it still holds."""
    securities = graph.master.securities
    chinese = any(has_han(name) for s in securities for name in (s.name, *s.aliases))
    lexicon, rare_words = build_lexicon(chinese=chinese), rare_chinese_words() if chinese else frozenset()
    if labelled:
        examples = read_labelled(labelled, Normaliser(lexicon.simplified))
    else:
        examples = previous.record.labelled if previous else []
    if (
        previous
        and previous.lexicon == lexicon
        and previous.record.is_current(news, len(securities), examples, settings)
    ):
        record, tagger = previous.record, previous.tagger
        log.info("Linking keeps what it learned from %d stories: %s", record.stories, record.note)
    else:
        plain = Linker(
            graph, build_name_index(graph, lexicon, NameUsage(), rare_words), lexicon, TrainingRecord()
        )
        analyses = list(plain.analyse(_sample(news, seed)))
        tagger, note = _maybe_train_tagger(plain, analyses, examples, settings, threads, seed)
        newest = max((story.published_at for story in news), default=0.0)
        usage = learn_usage(analyses, lexicon, plain.name_index)
        budget = settings.tagger * settings.tagger_tokens
        subjects = _learn_subjects(plain, analyses)
        record = TrainingRecord(len(news), newest, len(securities), budget, note, usage, examples, subjects)
        log.info("Linking: %s", note)
    return Linker(graph, build_name_index(graph, lexicon, record.usage, rare_words), lexicon, record, tagger)


def _sample(news: Sequence[News], seed: int) -> Sequence[News]:
    characters = sum(len(story.title) + len(story.body) for story in news)
    if characters <= SAMPLED_CHARACTERS:
        return news
    return random.Random(seed).sample(news, max(len(news) * SAMPLED_CHARACTERS // characters, 1))


def _learn_subjects(linker: Linker, analyses: Sequence[StoryAnalysis]) -> SubjectStatistics:
    ticked = [(analysis.story, analysis.layout()) for analysis in analyses if analysis.story.tickers]
    return SubjectStatistics(
        fit_weights(ticked, linker.salience),
        learn_records(ticked, linker.salience),
        learn_templates((analysis.story.published_at, analysis.plain) for analysis in analyses),
    )


def _maybe_train_tagger(
    linker: Linker,
    analyses: Sequence[StoryAnalysis],
    labelled: list[Example],
    settings: LinkingSettings,
    threads: int | None,
    seed: int,
) -> tuple[Tagger | None, str]:
    if not settings.tagger:
        return None, "no tagger, as linking.tagger is off"
    if not analyses and not labelled:
        return None, "no tagger, as there is no news to teach it yet"
    distant = distant_examples(analyses, labelled)
    naming = sum(example.names_a_company for example in (*distant, *labelled))
    if naming < FEWEST_SENTENCES:
        return None, f"no tagger, as {naming} sentences name a company and it takes {FEWEST_SENTENCES}"

    from models.news.tagger.training import train_tagger  # torch and gensim take seconds to import.

    names = [name for rivals in linker.name_index.names.values() for name in rivals]
    tagger = train_tagger(
        distant, labelled, names, linker.lexicon, settings.tagger_tokens, threads=threads, seed=seed
    )
    return tagger, f"a tagger trained on {len(distant)} sentences of news and {len(labelled)} labelled ones"
