"""Gives a story its importance: the built-in rules, then what training learned, then the wire's own flag."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from models.events.types import Article, News
from models.news.headlines.terms import LONGEST_TEXT, terms_of
from models.news.importance.builtin import Assessment, assess
from models.news.importance.cues import cues_of
from models.news.importance.features import feature_names
from models.news.importance.learned import HeldOutScores, LearnedImportance, by_source
from models.news.importance.passages import Passages
from models.news.importance.scale import BREAKING, IMPORTANT, shifted

COMMENTARY_CEILING = 0.42  # Not worth an alert even when several sources repeat it.
URGENT = 0.65  # Training, or a second source, may lift a story from here to breaking.
PRIORITY_ODDS = {"high": 1.0, "low": -1.0}


class ImportanceModel(msgspec.Struct, frozen=True):
    learned: LearnedImportance | None = None
    overflagging: tuple[str, ...] = ()  # Sources that flag so much as "high" that the flag says nothing.

    def assess(self, article: Article, passages: Passages) -> Assessment:
        cues, built_in = read_built_in(passages)
        importance, event = built_in
        if learned := self.learned:
            names = feature_names(article, passages, cues, event, by_source=by_source(learned.labels))
            score = learned.score(names, importance)
            importance = _bounded(learned.importance(score), built_in, bool(article.subjects))
        if article.priority != "normal" and article.source not in self.overflagging:
            importance = shifted(importance, PRIORITY_ODDS[article.priority])
            importance = max(importance, IMPORTANT * (article.priority == "high"))
        return Assessment(round(importance, 4), event)

    def digest(self) -> str:
        """Changes with anything that `assess` depends on."""
        learned = self.learned and replace(self.learned, held_out=HeldOutScores(0, 0))
        return xxh3_64_hexdigest(msgspec.json.encode((learned, self.overflagging)))

    def summary(self) -> dict[str, Any] | None:
        """For the manifest."""
        if not self.learned:
            return None
        return {"labels": self.learned.labels, "held_out_auc": msgspec.to_builtins(self.learned.held_out)}

    def save(self, path: Path) -> None:
        path.write_bytes(msgspec.json.encode(self))

    @classmethod
    def load(cls, path: Path) -> "ImportanceModel":
        """A model from before importance was learned has no such file."""
        return msgspec.json.decode(path.read_bytes(), type=cls) if path.exists() else cls()


def read_built_in(passages: Passages) -> tuple[set[str], Assessment]:
    """The headline's cues, and what the rules make of the story."""
    cues = cues_of(terms_of(passages.headline))
    return cues, assess(cues, cues_of(terms_of(passages.lead)))


def looks_urgent(story: News) -> bool:
    """From the headline alone, at a fraction of the cost of linking. It errs towards yes."""
    cues = cues_of(terms_of(story.title[:LONGEST_TEXT])) | {"company"}
    return story.priority == "high" or assess(cues, set()).importance >= URGENT


def _bounded(learned: float, built_in: Assessment, has_subjects: bool) -> float:
    # Takeovers and drug recalls are too rare for one firm's data to rule them out.
    if built_in.importance >= BREAKING:
        return max(learned, BREAKING)
    if has_subjects and built_in.is_commentary and learned > COMMENTARY_CEILING:
        return COMMENTARY_CEILING + (learned - COMMENTARY_CEILING) / 100  # Still in order, for ranking.
    return learned
