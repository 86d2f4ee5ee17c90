"""A trained tagger: texts in, spans out."""

from collections.abc import Sequence
from pathlib import Path

import safetensors.torch
import torch
import xxhash

from models.linking.lexicon import Lexicon
from models.linking.mention import Span
from models.linking.tagger.examples import SENTENCE
from models.linking.tagger.network import Network, padded
from models.linking.tagger.tags import spans_of
from models.linking.tagger.tokens import UNIT, UNKNOWN, Tokeniser
from models.threads import torch_threads

TAGGED_CHARACTERS = 10_000  # The rest of a longer story is left to the dictionary.
BATCH = 64


class Tagger:
    def __init__(self, network: Network, vocabulary: Sequence[str], lexicon: Lexicon) -> None:
        """`vocabulary` names the rows of the network's word vectors, from the unknown word's on."""
        self.network = network
        self.vocabulary = vocabulary
        self.tokenise = Tokeniser({word: number for number, word in enumerate(vocabulary)}, lexicon)

    def tag(self, texts: Sequence[str]) -> list[list[Span]]:
        sentences = [
            (number, sentence.start(), tokens)
            for number, text in enumerate(texts)
            for sentence in SENTENCE.finditer(text, 0, TAGGED_CHARACTERS)
            # A sentence of mostly unknown tokens is in a language that the tagger was not taught.
            if 2 * (tokens := self.tokenise(sentence[0])).features[:, UNIT].tolist().count(UNKNOWN)
            < len(tokens.starts)
        ]
        sentences.sort(key=lambda sentence: len(sentence[2].starts))  # For less padding.
        found: list[list[Span]] = [[] for _ in texts]
        with torch_threads(1), torch.inference_mode():
            for first in range(0, len(sentences), BATCH):
                batch = sentences[first : first + BATCH]
                features = padded([tokens.features for _, _, tokens in batch])
                lengths = torch.tensor([len(tokens.starts) for _, _, tokens in batch])
                paths = self.network.decode(self.network.emissions(features, lengths), lengths)
                for (number, offset, tokens), tags in zip(batch, paths, strict=True):
                    found[number] += spans_of(tags, tokens, offset)
        return [sorted(spans) for spans in found]

    def digest(self) -> str:
        return xxhash.xxh3_64_hexdigest(self._packed())

    def save(self, path: Path) -> None:
        path.write_bytes(self._packed())

    @classmethod
    def load(cls, path: Path, lexicon: Lexicon) -> "Tagger":
        with safetensors.safe_open(path, "pt") as stored:
            vocabulary = stored.metadata()["vocabulary"].split("\n")
        network = Network(len(vocabulary))
        network.load_state_dict(safetensors.torch.load(path.read_bytes()))
        return cls(network.eval(), vocabulary, lexicon)

    def _packed(self) -> bytes:
        return safetensors.torch.save(self.network.state_dict(), {"vocabulary": "\n".join(self.vocabulary)})
