"""LDA topics: fitted by gensim, kept as one array, and inferred for new articles in torch."""

import torch
from torch import Tensor

from models.ranking.scoring.neural.layers import rows
from models.ranking.scoring.neural.texts import Texts

_DOCUMENTS = 10_000  # Enough to fit on; the latest are used.
_COMMON = 0.3  # A word in more than this share of the articles belongs to no topic.
_PRIOR = 0.1


def _words(texts: Texts) -> Tensor:
    return torch.cat([texts.title, texts.abstract, texts.body], dim=1)


def fit_topics(texts: Texts, vocabulary: int, topics: int, seed: int) -> Tensor:
    """(vocabulary, topics): the chance of each word in each topic, or zeros for a word that is ignored."""
    from gensim.models import LdaModel

    documents = [sorted(set(words) - {0}) for words in _words(texts)[-_DOCUMENTS:].tolist()]
    used = torch.tensor([word for words in documents for word in words], dtype=torch.int64)
    counts = used.bincount(minlength=vocabulary)
    kept = ((counts > 1) & (counts <= _COMMON * len(documents))).nonzero().flatten().tolist()
    numbers = {word: number for number, word in enumerate(kept)}
    chances = torch.zeros(vocabulary, topics)
    if kept:
        bags = [[(numbers[word], 1) for word in words if word in numbers] for words in documents]
        passes = min(_DOCUMENTS // len(bags), 3)
        lda = LdaModel(
            bags,
            topics,
            id2word=dict(enumerate(map(str, kept))),
            chunksize=len(bags) // 20 + 1,
            passes=passes,
            alpha=_PRIOR,
            eval_every=None,
            random_state=seed,
        )
        chances[kept] = torch.from_numpy(lda.get_topics().T)
    return chances


def main_topics(texts: Texts, chances: Tensor) -> Tensor:
    """(articles,) the likeliest topic of each, by a few rounds of EM with the topics held still."""
    words = rows(chances, _words(texts))
    mixture = torch.ones_like(words[:, :1])
    for _ in range(5):
        blame = words * mixture
        mixture = _PRIOR + (blame / blame.sum(dim=2, keepdim=True).clamp(min=1e-30)).sum(dim=1, keepdim=True)
    return mixture[:, 0].argmax(dim=1)
