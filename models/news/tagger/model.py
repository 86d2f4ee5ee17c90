"""A trained tagger: texts in, spans out. Its networks run as an ONNX graph, so that workers need no torch."""

import os
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import xxhash

from models.arrays import Keys
from models.news.mention import Span
from models.news.tagger.decoding import padded, viterbi
from models.news.tagger.examples import SENTENCE
from models.news.tagger.gazetteer import Gazetteer
from models.news.tagger.marginals import likely_tags
from models.news.tagger.tags import spans_of
from models.news.tagger.tokens import UNIT, UNKNOWN, Tokeniser, Tokens
from models.news.text.lexicon import Lexicon

TAGGED_CHARACTERS = 10_000  # The rest of a longer story is left to the dictionary.
BATCH = 32


class TaggerInputs:
    """Turns a sentence into the features that the networks read."""

    def __init__(self, vocabulary: Sequence[str], lexicon: Lexicon, gazetteer: Gazetteer | None) -> None:
        """`vocabulary` names the word vectors, from the unknown word's on."""
        self.vocabulary = vocabulary
        self.gazetteer = gazetteer
        self._tokenise = Tokeniser({word: number for number, word in enumerate(vocabulary)}, lexicon)

    def tokens(self, sentence: str, flipped: Mapping[str, int] | None = None) -> Tokens:
        tokens = self._tokenise(sentence)
        if not self.gazetteer:
            return tokens
        hints = self.gazetteer.hints(sentence, tokens, flipped)
        return tokens._replace(features=np.column_stack((tokens.features, hints)))


class _StoredTagger(msgspec.Struct):
    onnx: bytes
    vocabulary: list[str]
    gazetteer: dict[str, int] | None


class Tagger:
    def __init__(self, onnx: bytes, inputs: TaggerInputs) -> None:
        """The graph takes `features` and `lengths`, and gives the CRF's emissions and transitions."""
        self._onnx = onnx
        self._inputs = inputs
        self._session = _session(onnx)

    def tag(self, texts: Sequence[str], places: Sequence[Sequence[int]] | None = None) -> list[list[Span]]:
        """With `places`, each text's offsets in order, only the sentences that hold one are read."""
        sentences = []
        for number, text in enumerate(texts):
            for sentence in SENTENCE.finditer(text, 0, TAGGED_CHARACTERS):
                start, end = sentence.span()
                if places is None or bisect_left(places[number], start) < bisect_left(places[number], end):
                    tokens = self._inputs.tokens(sentence[0])
                    # A sentence of mostly unknown tokens is in a language that the tagger was not taught.
                    if 2 * tokens.features[:, UNIT].tolist().count(UNKNOWN) < len(tokens.starts):
                        sentences.append((number, start, tokens))
        sentences.sort(key=lambda sentence: len(sentence[2].starts))  # For less padding.
        found: list[list[Span]] = [[] for _ in texts]
        for first in range(0, len(sentences), BATCH):
            batch = sentences[first : first + BATCH]
            features = padded([tokens.features for _, _, tokens in batch])
            paths = self._decode(features, np.array([len(tokens.starts) for _, _, tokens in batch]))
            for (number, offset, tokens), tags in zip(batch, paths, strict=True):
                found[number] += spans_of(tags, tokens, offset)
        return [sorted(spans) for spans in found]

    def _decode(self, features: Keys, lengths: Keys) -> list[list[int]]:
        emissions, transitions = self._session.run(None, {"features": features, "lengths": lengths})
        # Only people's labels teach chances. Distant ones leave the doubtful names open.
        decode = likely_tags if self._inputs.gazetteer else viterbi
        return decode(emissions, transitions, lengths)

    def digest(self) -> str:
        return xxhash.xxh3_64_hexdigest(self._packed())

    def save(self, path: Path) -> None:
        path.write_bytes(self._packed())

    @classmethod
    def load(cls, path: Path, lexicon: Lexicon) -> "Tagger":
        stored = msgspec.msgpack.decode(path.read_bytes(), type=_StoredTagger)
        gazetteer = None if stored.gazetteer is None else Gazetteer(stored.gazetteer)
        return cls(stored.onnx, TaggerInputs(stored.vocabulary, lexicon, gazetteer))

    def _packed(self) -> bytes:
        gazetteer = self._inputs.gazetteer
        entries = dict(zip(gazetteer.entries, gazetteer.lists, strict=True)) if gazetteer else None
        return msgspec.msgpack.encode(_StoredTagger(self._onnx, list(self._inputs.vocabulary), entries))


def _session(onnx: bytes) -> Any:
    # ONNX Runtime reports its use to Microsoft unless this is set before it starts.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # The networks are too small to gain from more.
    return onnxruntime.InferenceSession(onnx, options, providers=["CPUExecutionProvider"])
