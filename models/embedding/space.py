"""The vectors of one training run. Each run rotates the space, so two runs' vectors never mix."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from models.arrays import Floats, Indices, Keys, Times
from models.events.keys import key_of
from models.events.types import Article


@dataclass(frozen=True)
class Space:
    entities: Floats  # (entities, dim), in the core graph's order.
    regions: Floats  # (regions, dim): unit centroids, which stand in for a nearest-neighbour search.
    article_keys: Keys  # Sorted. Only articles that may still be in the window.
    articles: Floats  # Unit vectors.
    user_keys: Keys  # Sorted salted hashes: a model names no user.
    users: Floats  # Unit vectors.
    user_activity: Floats  # How many events each user's vector stands for.
    salt: NDArray[np.uint8]
    until: Times  # (1,): the time of the last trade or click that training saw.

    def find_articles(self, articles: Sequence[Article]) -> Indices:
        """Rows of `articles`, or -1 for those that training did not see."""
        return _find(self.article_keys, np.array([node_key(article) for article in articles], np.int64))

    def find_users(self, user_ids: Sequence[str]) -> Indices:
        """Rows of `users`, or -1 for those that training did not see."""
        if not len(self.user_keys):
            return np.full(len(user_ids), -1, np.int32)
        return _find(self.user_keys, salted(user_ids, self.salt.tobytes()))

    def save(self, folder: Path) -> None:
        save_file(vars(self), folder / "vectors.safetensors")

    @classmethod
    def load(cls, folder: Path) -> "Space":
        return cls(**load_file(folder / "vectors.safetensors"))


def node_key(article: Article) -> int:
    """Covers the entities, so that a correction which changes them also drops the learned vector."""
    return key_of("\n".join((article.id, *article.entities)))


def salted(user_ids: Sequence[str], salt: bytes) -> Keys:
    digests = [blake2b(user_id.encode(), digest_size=8, salt=salt).digest() for user_id in user_ids]
    return np.frombuffer(b"".join(digests), np.int64)


def _find(known: Keys, keys: Keys) -> Indices:
    if not len(known):
        return np.full(len(keys), -1, np.int32)
    places = np.minimum(np.searchsorted(known, keys), len(known) - 1)
    return np.where(known[places] == keys, places, -1).astype(np.int32)
