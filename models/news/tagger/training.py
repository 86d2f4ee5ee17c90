"""Trains the tagger: word2vec on the news, then the BiLSTM-CRF on sentences whose names keep changing."""

import random
from collections.abc import Iterator, Sequence

import torch
from gensim.models import Word2Vec

from models.arrays import Floats
from models.news.names import Name
from models.news.tagger.batches import BATCH, TrainingBatches
from models.news.tagger.examples import Example
from models.news.tagger.export import export_tagger
from models.news.tagger.gazetteer_lists import LabelledNames, build_gazetteer
from models.news.tagger.model import Tagger, TaggerInputs
from models.news.tagger.network import WORD_WIDTH, BiLstmCrf
from models.news.tagger.tokens import unit_of, words_of
from models.news.text.lexicon import Lexicon
from models.news.text.plain import has_han
from models.progress import progress
from models.torch_threads import torch_threads

LEARNING_RATE = 0.01
WEIGHT_DECAY = 0.1
VOCABULARY = 12_000
NEWS_EPOCHS = 8  # At most; the budget of tokens ends it sooner on a large archive.
LABELLED_EPOCHS = 10
LABELLED_TOKENS = 6_000_000
# The width of each network. People's labels are noisy, and narrow ones that vote fit less of the noise.
NEWS_WIDTHS = (64,)
LABELLED_WIDTHS = (32, 32, 32)


def train_tagger(
    news: Sequence[Example],
    labelled: Sequence[Example],
    names: Sequence[Name],
    lexicon: Lexicon,
    budget: int,
    *,
    threads: int | None,
    seed: int,
) -> Tagger:
    """`budget` bounds the tokens of news that are read. `names` are the name index's."""
    chance = random.Random(seed)
    vocabulary, vectors = _word_vectors([*news, *labelled], lexicon, threads, seed)
    graded = LabelledNames(labelled)
    # Taught by the dictionary alone, a tagger with the master's names as hints would only copy them.
    gazetteer = build_gazetteer(graded, names) if labelled else None
    # News is mostly about something else. As many plain sentences as naming ones are enough.
    naming = [example for example in news if example.names_a_company]
    others = [example for example in news if not example.names_a_company]
    news = naming + chance.sample(others, min(len(others), max(len(naming) - len(labelled), 0)))
    # The network is too small to gain from more threads.
    with torch_threads(1), torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        widths = LABELLED_WIDTHS if labelled else NEWS_WIDTHS
        networks = [BiLstmCrf(len(vocabulary), width, hinted=bool(labelled)) for width in widths]
        inputs = TaggerInputs(vocabulary, lexicon, gazetteer)
        listed = [name.spelling for name in names if name.form == "listed"]
        batches = TrainingBatches(inputs, listed, labelled, graded, chance)
        share = budget // len(networks)
        for network in networks:
            network.words.weight.data[1:] = torch.from_numpy(vectors)
            samples: list[Example | int] = [
                *(news[number] for number in _schedule(news, NEWS_EPOCHS, share, inputs, chance)),
                *_schedule(labelled, LABELLED_EPOCHS, LABELLED_TOKENS, inputs, chance),
            ]
            chance.shuffle(samples)
            _fit(network, batches.of(samples), -(-len(samples) // BATCH))
    return export_tagger(networks, inputs)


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


def _schedule(
    examples: Sequence[Example], epochs: int, budget: int, inputs: TaggerInputs, chance: random.Random
) -> list[int]:
    """The numbers of the examples, over and over until the epochs or the tokens run out."""
    if not examples:
        return []
    sample = chance.sample(examples, min(len(examples), 500))
    tokens_each = sum(len(inputs.tokens(example.text).starts) for example in sample) / len(sample)
    shuffled = chance.sample(range(len(examples)), len(examples))
    return (shuffled * epochs)[: int(budget / tokens_each)]


def _fit(network: BiLstmCrf, batches: Iterator[tuple[torch.Tensor, ...]], steps: int) -> None:
    optimiser = torch.optim.AdamW(network.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True)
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
