"""The [experiments] table: each experiment's variants, by name."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from models.ranking.settings import FeedSettings

NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


@dataclass(frozen=True)
class VariantSettings:
    share: float  # Of users.
    ranker: str | None = None  # These two default to those of [feed].
    size: int | None = None
    holdout: bool = False  # Its feeds are empty, and the app shows a feed of its own.
    interleave: str | None = None  # A second ranker, whose feed is mixed with the first's by team draft.

    def __post_init__(self) -> None:
        if not 0 < self.share <= 1:
            raise ValueError("share must be above 0 and at most 1")
        if self.holdout and (self.ranker or self.size or self.interleave):
            raise ValueError("a holdout gets no items, so it takes no ranker, size or interleave")
        self.teams(FeedSettings())

    def teams(self, base: FeedSettings) -> list[FeedSettings]:
        """The settings of its feed, or of the two that it interleaves."""
        size = base.size if self.size is None else self.size
        own = replace(base, ranker=base.ranker if self.ranker is None else self.ranker, size=size)
        return [own] if self.interleave is None else [own, replace(own, ranker=self.interleave)]


ExperimentSettings = Mapping[str, Mapping[str, VariantSettings]]


def check_experiments(experiments: ExperimentSettings, base: FeedSettings) -> None:
    for name, variants in experiments.items():
        if wrong := [each for each in (name, *variants) if not NAME.fullmatch(each)]:
            raise ValueError(f"the name {wrong[0]!r} may hold up to 64 letters, digits, '_' and '-'")
        if not 0 < (total := sum(variant.share for variant in variants.values())) <= 1 + 1e-9:
            raise ValueError(f"the shares of {name} add up to {total:g}, and must be above 0 and at most 1")
    if len(names := rerankers_of(experiments, base)) > 1:
        raise ValueError(f"a model holds one reranker, but the rankers need {' and '.join(names)}")


def rerankers_of(experiments: ExperimentSettings, base: FeedSettings) -> list[str]:
    variants = (variant for variants in experiments.values() for variant in variants.values())
    feeds = [base, *(team for variant in variants for team in variant.teams(base))]
    return sorted({feed.reranker for feed in feeds if feed.reranker})
