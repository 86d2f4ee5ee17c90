"""dslim/bert-base-NER in the tagger's place. It needs `transformers`, from the bench extra."""

from collections.abc import Sequence

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer

from models.news.linking.linker import Linker
from models.news.mention import Span
from models.torch_threads import torch_threads

MODEL = "dslim/bert-base-NER"
TOKENS_PER_BATCH = 1024


def with_bert(linker: Linker) -> Linker:
    return Linker(linker.graph, linker.name_index, linker.lexicon, linker.record, BertTagger())


class BertTagger:
    """Like ours, it runs on one thread in float32, in batches of like length."""

    def __init__(self) -> None:
        self._tokeniser = AutoTokenizer.from_pretrained(MODEL)
        self._model = AutoModelForTokenClassification.from_pretrained(MODEL).eval()

    def tag(self, texts: Sequence[str], places: object = None) -> list[list[Span]]:
        # A text past the model's 512 tokens goes on in further windows, with no overlap to pay for.
        windows = self._tokeniser(
            list(texts), truncation=True, max_length=512, return_overflowing_tokens=True
        )
        order = sorted(
            range(len(windows["input_ids"])), key=lambda window: -len(windows["input_ids"][window])
        )
        found: list[list[Span]] = [[] for _ in texts]
        with torch_threads(1), torch.inference_mode():
            while order:
                size = TOKENS_PER_BATCH // len(windows["input_ids"][order[0]])
                batch, order = order[:size], order[size:]
                inputs = self._tokeniser.pad(
                    {"input_ids": [windows["input_ids"][w] for w in batch]}, return_tensors="pt"
                )
                for window, tags in zip(batch, self._model(**inputs).logits.argmax(2).tolist(), strict=True):
                    found[windows["overflow_to_sample_mapping"][window]] += self._spans(windows[window], tags)
        return [sorted(spans) for spans in found]

    def _spans(self, encoding, tags: list[int]) -> list[Span]:
        """A word takes the tag of its first piece."""
        spans: list[Span] = []
        last_word, last_kind = None, ""
        for word, (start, end), tag in zip(encoding.word_ids, encoding.offsets, tags, strict=False):
            if word is None:
                continue
            place, _, kind = self._model.config.id2label[tag].partition("-")
            if last_kind and (word == last_word or (place == "I" and kind == last_kind)):
                spans[-1] = spans[-1]._replace(end=end)
            elif word != last_word:
                last_kind = kind
                if kind:
                    spans.append(Span(start, end, "company" if kind == "ORG" else "other"))
            last_word = word
        return spans
