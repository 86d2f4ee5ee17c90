"""The gate: a new model goes live only if it is sound, and no worse than the live one beyond noise."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from operator import attrgetter

import numpy as np

from batch.evaluation.replaying import replay_clicks
from batch.evaluation.scores import estimate
from batch.settings import BatchSettings
from batch.training.importance_check import compare_importance
from batch.training.neighbour_check import compare_neighbours
from batch.training.sanity import lost_stocks, unsound
from models.embedding.node2vec import Diverged
from models.events.types import Log
from models.graph.master import Master
from models.ranking.index.terms import TermStatistics
from models.ranking.settings import FeedSettings
from models.registry.model import Model

HELD_OUT_SHARE = 0.2  # At most.
JUDGED_CLICKS = 5000  # At most: a larger held-out period is sampled evenly.
FEWEST_USERS = 20  # A bootstrap over fewer says little.
SEEN_ALLOWANCE = 0.05  # Of nDCG, for a live model whose ranker was fitted on the held-out clicks.
CONFIDENCE = 0.99  # A false alarm costs a night's learning, and there is a chance of one every night.


@dataclass(frozen=True)
class GateResult:
    reason: str
    scores: dict[str, float] = field(default_factory=dict)
    failed_check: str | None = None
    model: Model | None = None  # The one to publish.


@dataclass(frozen=True)
class Gate:
    live: Model | None
    feed: FeedSettings
    settings: BatchSettings

    def judge(self, master: Master, log: Log, train: Callable[[Log], Model]) -> GateResult:
        """Train without the latest clicks and compare on those; if that passes, train on everything."""
        if self.live and (
            loss := lost_stocks(self.live.graph.master, master, self.settings.gate_lost_stocks)
        ):
            return GateResult(f"refused: {loss}", failed_check="master")
        verdict = GateResult("passed the sanity checks; not compared with a live model")
        try:
            if self.live:
                verdict = self._compare(self.live, log, train)
            return verdict if verdict.failed_check else self._with_model(verdict, _sound(train(log)), log)
        except Diverged as error:
            return GateResult(f"refused: {error}", verdict.scores, failed_check="vectors")

    def _with_model(self, verdict: GateResult, model: Model, log: Log) -> GateResult:
        checks = {
            "neighbours": compare_neighbours(model, self.live),
            "importance": compare_importance(
                model.linker, self.live.linker if self.live else None, log.articles
            ),
        }
        scores = verdict.scores | {name: score for own, _ in checks.values() for name, score in own.items()}
        for check, (_, fault) in checks.items():
            if fault:
                return GateResult(f"refused: {fault}", scores, failed_check=check)
        return replace(verdict, scores=scores, model=model)

    def _compare(self, live: Model, log: Log, train: Callable[[Log], Model]) -> GateResult:
        live_until = float(live.space.until[0])
        start = self._held_out_from(log, live_until)
        if start is None:
            return GateResult("passed the sanity checks; too few clicks to compare with the live model")
        candidate = _sound(train(log.before(start)))
        tolerance = self.settings.gate_tolerance
        if start <= live_until:
            # The live model has trained on these clicks, and must not win by remembering them.
            words = candidate.ranker.terms
            candidate, live = _forgetful(candidate, words), _forgetful(live, words)
            tolerance += SEEN_ALLOWANCE
        new, old = (
            replay_clicks(model, self.feed, log, start, most=JUDGED_CLICKS).outcomes
            for model in (candidate, live)
        )
        change = estimate(new.gains - old.gains, new.users, CONFIDENCE)
        scores = {
            "candidate": float(new.gains.mean()),
            "live": float(old.gains.mean()),
            "change_low": change.low,
            "change_high": change.high,
            "clicks": len(new.ranks),
        }
        figures = (
            "nDCG@10 {candidate:.3f} against the live model's {live:.3f} on {clicks} held-out clicks"
            " (the change is from {change_low:+.3f} to {change_high:+.3f})"
        ).format_map(scores)
        if change.high < -tolerance:
            return GateResult(f"refused: {figures}", scores, failed_check="scores")
        return GateResult(f"passed: {figures}", scores)

    def _held_out_from(self, log: Log, live_until: float) -> float | None:
        """The later half of the clicks since the live model: the candidate learns from the other half."""
        unseen = len(log.clicks) - bisect_right(log.clicks, live_until, key=attrgetter("at"))
        most, fewest = int(len(log.clicks) * HELD_OUT_SHARE), self.settings.gate_clicks
        count = min(max(unseen // 2, fewest), most) if unseen >= fewest else min(JUDGED_CLICKS, most)
        if count < fewest or len({click.user_id for click in log.clicks[-count:]}) < FEWEST_USERS:
            return None
        return log.clicks[-count].at


def _sound(model: Model) -> Model:
    if fault := unsound(model):
        raise Diverged(fault)
    return model


def _forgetful(model: Model, words: TermStatistics) -> Model:
    """Without what can memorise a click: users' and articles' own vectors, its own words, a reranker."""
    learned = ("article_keys", "articles", "user_keys", "users", "user_activity")
    emptied = {name: getattr(model.space, name)[:0] for name in learned}
    space = replace(model.space, **emptied, until=np.zeros(1))
    return replace(model, space=space, ranker=replace(model.ranker, terms=words), reranker=None)
