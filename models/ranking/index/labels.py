"""What filters compare of an article: its entitlement, language and source, each as a key."""

import numpy as np

from models.events.keys import key_of
from models.events.types import Article
from models.news.text.language import language_of

LABELS = np.dtype([("entitlement", "i8"), ("language", "i8"), ("source", "i8")])
OPEN_TO_ALL = 0  # In the place of an entitlement.


def labels_of(article: Article) -> tuple[int, int, int]:
    entitlement = key_of(article.entitlement) if article.entitlement else OPEN_TO_ALL
    return entitlement, key_of(language_of(article)), source_key(article.source)


def source_key(source: str) -> int:
    return key_of(source.strip().casefold())
