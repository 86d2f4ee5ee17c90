"""The default ranker's best candidates just before each click: what a reranker would have been asked."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Indices
from models.events.types import Log
from models.neural.examples import Examples
from models.neural.impressions import Impression
from models.neural.loop import predict
from models.neural.scorer import Scorer
from models.ranking.others.reranked import DEPTH, requests_of
from models.ranking.settings import FeedSettings
from models.registry.model import Model
from models.replay import Replay, before_each_click


class Shortlists(NamedTuple):
    impressions: list[Impression]
    scores: Floats  # (clicks, depth): the default's, best first, padded with -inf.

    @classmethod
    def of(cls, model: Model, log: Log, start: float, feed: FeedSettings, depth: int = DEPTH) -> "Shortlists":
        replay = Replay(model, replace(feed, ranker="default"))
        impressions, scores = [], []
        for click in before_each_click(replay, log, start):
            readers, view = replay.readers([click.user_id]), replay.engine.view()
            shortlist = replay.engine.ranker.shortlist(view, readers)
            [request], [top] = requests_of(view, readers, shortlist, model.graph, depth)
            places = {candidate.id: place for place, candidate in enumerate(request.candidates)}
            impressions.append(Impression(request, click.at, places.get(click.article_id, -1)))
            scores.append(np.pad(shortlist.scores[top], (0, depth - len(top)), constant_values=-np.inf))
        return cls(impressions, np.array(scores, dtype=np.float32))

    @property
    def clicked(self) -> Indices:
        """(clicks,): the place of the article that was read, or -1 if it was not on the list."""
        return np.array([impression.clicked for impression in self.impressions], dtype=np.int32)

    def logits(self, scorer: Scorer) -> Floats:
        """(clicks, depth): a network's scores, with its graph as it stood at each click."""
        logits = predict(scorer.network, Examples.of(self.impressions, scorer.lexicon)).numpy()
        return np.pad(logits, ((0, 0), (0, self.scores.shape[1] - logits.shape[1])))
