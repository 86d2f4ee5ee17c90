"""Trains the tagger: word2vec on the news, then the BiLSTM-CRF on sentences whose names keep changing."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from gensim.models import Word2Vec

from models.arrays import Flags, Floats, Keys
from models.linking.lexicon import Lexicon
from models.linking.mention import Span
from models.linking.tagger.examples import Example
from models.linking.tagger.model import Tagger
from models.linking.tagger.network import WORD_WIDTH, Network, padded
from models.linking.tagger.tags import allowed_tags, covered
from models.linking.tagger.tokens import UNIT, UNKNOWN, WORD, unit_of, words_of
from models.linking.text import has_han
from models.progress import progress
from models.threads import torch_threads

BATCH = 32
LEARNING_RATE = 0.01
VOCABULARY = 12_000
NEWS_EPOCHS = 8  # At most; the budget of tokens ends it sooner on a large archive.
LABELLED_EPOCHS = 14
LABELLED_TOKENS = 8_000_000


@dataclass(frozen=True)
class Disguise:
    """The chances that a company's name is swapped for another, or masked, so that its context is learned."""

    swap: float
    mask: float


FOR_NEWS = Disguise(swap=0.5, mask=0.4)  # The dictionary knows these names already.
FOR_LABELLED = Disguise(swap=0.1, mask=0.1)
DROPPED_WORDS = 0.05  # Masked anywhere, or an unknown word would always be a company.


def train_tagger(
    news: Sequence[Example],
    labelled: Sequence[Example],
    names: Sequence[str],
    lexicon: Lexicon,
    budget: int,
    *,
    threads: int | None,
    seed: int,
) -> Tagger:
    """`budget` bounds the tokens of news that are read. `names` are companies' names to swap in."""
    chance = random.Random(seed)
    vocabulary, vectors = _word_vectors([*news, *labelled], lexicon, threads, seed)
    # The network is too small to gain from more threads.
    with torch_threads(1), torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        tagger = Tagger(Network(len(vocabulary)), vocabulary, lexicon)
        tagger.network.words.weight.data[1:] = torch.from_numpy(vectors)
        # News is mostly about something else. As many plain sentences as naming ones are enough.
        naming = [example for example in news if example.names_a_company]
        others = [example for example in news if not example.names_a_company]
        others = chance.sample(others, min(len(others), max(len(naming) - len(labelled), 0)))
        lessons = [(e, FOR_NEWS) for e in _repeated(naming + others, NEWS_EPOCHS, budget, tagger, chance)]
        lessons += [
            (e, FOR_LABELLED) for e in _repeated(labelled, LABELLED_EPOCHS, LABELLED_TOKENS, tagger, chance)
        ]
        chance.shuffle(lessons)
        _fit(tagger.network, _Batches(tagger, names, chance).of(lessons), -(-len(lessons) // BATCH))
    return tagger


def _word_vectors(
    examples: Sequence[Example], lexicon: Lexicon, threads: int | None, seed: int
) -> tuple[list[str], Floats]:
    """Chinese is read twice, as words and as characters, into one vocabulary."""
    sentences = []
    for example in examples:
        words = list(words_of(example.text, lexicon))
        sentences.append([unit_of(word) for _, word, _ in words])
        if has_han(example.text):
            sentences.append(
                [unit for _, word, chinese in words for unit in (word if chinese else [unit_of(word)])]
            )
    model = Word2Vec(
        sentences,
        vector_size=WORD_WIDTH,
        min_count=2,
        max_final_vocab=VOCABULARY,
        sg=1,
        window=3,
        epochs=3,
        workers=threads or 4,
        seed=seed,
    )
    vectors = model.wv.vectors - model.wv.vectors.mean(0)
    return ["", *model.wv.index_to_key], 0.5 * vectors / vectors.std()


def _repeated(
    examples: Sequence[Example], epochs: int, budget: int, tagger: Tagger, chance: random.Random
) -> list[Example]:
    if not examples:
        return []
    sample = chance.sample(examples, min(len(examples), 500))
    tokens_each = sum(len(tagger.tokenise(example.text).starts) for example in sample) / len(sample)
    shuffled = chance.sample(examples, len(examples))
    return (shuffled * epochs)[: int(budget / tokens_each)]


def _fit(network: Network, batches: Iterator[tuple[torch.Tensor, ...]], steps: int) -> None:
    optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.02, steps)
    with progress("Training the tagger", steps) as advance:
        for batch in batches:
            optimiser.zero_grad()
            torch.autograd.backward(network.loss(*batch))
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            advance(1)
    network.eval()


class _Batches:
    def __init__(self, tagger: Tagger, names: Sequence[str], chance: random.Random) -> None:
        self._tokenise = tagger.tokenise
        self._chance = chance
        self._generator = np.random.default_rng(chance.getrandbits(32))
        self._names = {
            chinese: [name for name in names if bool(has_han(name)) == chinese] for chinese in (False, True)
        }

    def of(self, lessons: Sequence[tuple[Example, Disguise]]) -> Iterator[tuple[torch.Tensor, ...]]:
        """Features, lengths and allowed tags, with sentences of like length together."""
        for first in range(0, len(lessons), 50 * BATCH):
            rows = sorted(
                (self._row(*lesson) for lesson in lessons[first : first + 50 * BATCH]),
                key=lambda row: len(row[0]),
            )
            batches = [rows[start : start + BATCH] for start in range(0, len(rows), BATCH)]
            self._chance.shuffle(batches)
            for batch in batches:
                features, allowed = zip(*batch, strict=True)
                yield padded(features), torch.tensor([len(row) for row in features]), padded(allowed)

    def _row(self, example: Example, disguise: Disguise) -> tuple[Keys, Flags]:
        names = self._names[bool(has_han(example.text))]
        for number, span in enumerate(example.spans):
            if names and span.kind == "company" and self._chance.random() < disguise.swap:
                example = swapped(example, number, self._chance.choice(names))
        tokens = self._tokenise(example.text)
        hidden = self._generator.random(len(tokens.starts)) < DROPPED_WORDS
        for span in example.spans:
            if span.kind == "company" and self._chance.random() < disguise.mask:
                hidden[covered(tokens, span.start, span.end)] = True
        tokens.features[hidden, UNIT : WORD + 1] = UNKNOWN
        return tokens.features, allowed_tags(example, tokens)


def swapped(example: Example, number: int, name: str) -> Example:
    """The example with another name in the place of one of its spans."""
    start, end, _ = example.spans[number]

    def moved(place: int) -> int:
        return place if place <= start else max(place + len(name) - (end - start), start)

    return Example(
        example.text[:start] + name + example.text[end:],
        [Span(moved(a), moved(b), kind) for a, b, kind in example.spans],
        [(moved(a), moved(b)) for a, b in example.unsure],
    )
