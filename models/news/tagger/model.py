"""A trained tagger: texts in, spans out."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
import xxhash

from models.news.mention import Span
from models.news.tagger.examples import SENTENCE
from models.news.tagger.gazetteer import Gazetteer
from models.news.tagger.marginals import likely_tags
from models.news.tagger.network import BiLstmCrf, padded, viterbi
from models.news.tagger.tags import spans_of
from models.news.tagger.tokens import UNIT, UNKNOWN, Tokeniser, Tokens
from models.news.text.lexicon import Lexicon
from models.threads import torch_threads

TAGGED_CHARACTERS = 10_000  # The rest of a longer story is left to the dictionary.
BATCH = 64


class Tagger:
    def __init__(
        self,
        networks: Sequence[BiLstmCrf],
        vocabulary: Sequence[str],
        lexicon: Lexicon,
        gazetteer: Gazetteer | None,
    ) -> None:
        """The networks vote. `vocabulary` names their word vectors, from the unknown word's on."""
        self.networks = networks
        self.vocabulary = vocabulary
        self.gazetteer = gazetteer
        self._tokenise = Tokeniser({word: number for number, word in enumerate(vocabulary)}, lexicon)

    def tokens(self, sentence: str, flipped: Mapping[str, int] | None = None) -> Tokens:
        tokens = self._tokenise(sentence)
        if not self.gazetteer:
            return tokens
        hints = self.gazetteer.hints(sentence, tokens, flipped)
        return tokens._replace(features=np.column_stack((tokens.features, hints)))

    def tag(self, texts: Sequence[str]) -> list[list[Span]]:
        sentences = [
            (number, sentence.start(), tokens)
            for number, text in enumerate(texts)
            for sentence in SENTENCE.finditer(text, 0, TAGGED_CHARACTERS)
            # A sentence of mostly unknown tokens is in a language that the tagger was not taught.
            if 2 * (tokens := self.tokens(sentence[0])).features[:, UNIT].tolist().count(UNKNOWN)
            < len(tokens.starts)
        ]
        sentences.sort(key=lambda sentence: len(sentence[2].starts))  # For less padding.
        found: list[list[Span]] = [[] for _ in texts]
        with torch_threads(1), torch.inference_mode():
            for first in range(0, len(sentences), BATCH):
                batch = sentences[first : first + BATCH]
                features = padded([tokens.features for _, _, tokens in batch])
                lengths = torch.tensor([len(tokens.starts) for _, _, tokens in batch])
                paths = self._decode(features, lengths)
                for (number, offset, tokens), tags in zip(batch, paths, strict=True):
                    found[number] += spans_of(tags, tokens, offset)
        return [sorted(spans) for spans in found]

    def _decode(self, features: torch.Tensor, lengths: torch.Tensor) -> list[list[int]]:
        emissions = torch.stack([network.emissions(features, lengths) for network in self.networks]).mean(0)
        moves = torch.stack([network.moves() for network in self.networks]).mean(0)
        if self.gazetteer:  # Only people's labels teach chances. Distant ones leave the doubtful names open.
            return likely_tags(emissions.numpy(), moves.numpy(), lengths.numpy())
        return viterbi(emissions, moves, lengths)

    def digest(self) -> str:
        return xxhash.xxh3_64_hexdigest(self._packed())

    def save(self, path: Path) -> None:
        path.write_bytes(self._packed())

    @classmethod
    def load(cls, path: Path, lexicon: Lexicon) -> "Tagger":
        with safetensors.safe_open(path, "pt") as stored:
            vocabulary = stored.metadata()["vocabulary"].split("\n")
        tensors = safetensors.torch.load(path.read_bytes())
        gazetteer = None
        if "entries" in tensors:
            entries = tensors["entries"].numpy().tobytes().decode().split("\n")
            gazetteer = Gazetteer(dict(zip(entries, tensors["lists"].tolist(), strict=False)))
        networks = []
        for number in range(sum(key.endswith("transitions") for key in tensors)):
            hidden = tensors[_prefix(number) + "ahead.weight_hh_l0"].shape[1]
            network = BiLstmCrf(len(vocabulary), hidden, hinted=gazetteer is not None)
            network.load_state_dict({key: tensors[_prefix(number) + key] for key in network.state_dict()})
            networks.append(network.eval())
        return cls(networks, vocabulary, lexicon, gazetteer)

    def _packed(self) -> bytes:
        tensors = {
            key: tensor
            for number, network in enumerate(self.networks)
            for key, tensor in network.state_dict(prefix=_prefix(number)).items()
        }
        if self.gazetteer:  # Not as metadata, whose keys are written in no fixed order.
            entries = np.frombuffer("\n".join(self.gazetteer.entries).encode(), np.uint8)
            tensors["entries"] = torch.tensor(entries)
            tensors["lists"] = torch.tensor(self.gazetteer.lists, dtype=torch.int64)
        return safetensors.torch.save(tensors, {"vocabulary": "\n".join(self.vocabulary)})


def _prefix(network: int) -> str:
    return f"{network}." if network else ""
