"""What `evaluate` found, as JSON and as tables."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import msgspec

from batch.evaluation.alerts import AlertQuality
from batch.evaluation.cold_starts import PaperResult
from batch.evaluation.figures import Figures, RankerResult
from batch.evaluation.scores import Estimate
from batch.evaluation.search import Trial, best_of
from batch.recipe import Recipe
from models.events.times import rfc3339

HEADINGS = {
    "hit@10": "hit@10",
    "ndcg@10": "nDCG@10",
    "mrr": "MRR",
    "coverage": "coverage",
    "diversity": "diversity",
}


class ReportTable(NamedTuple):
    title: str
    header: Sequence[str]
    rows: list[Sequence[str]]

    def __str__(self) -> str:
        """As Markdown, which reads well in a terminal too."""
        widths = [max(map(len, column)) for column in zip(self.header, *self.rows, strict=True)]
        lines = (self.header, ["-" * width for width in widths], *self.rows)
        return "\n".join(
            [self.title, "", *(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)]
        )


class Winner(NamedTuple):
    """The ranker with the highest nDCG, and its paired lead over the next."""

    name: str
    runner_up: str
    lead: Estimate

    def __str__(self) -> str:
        lead = f"{_cell(self.lead, '+')} in nDCG@10"
        if self.lead.low > 0:
            return f"{self.name} won, and its lead over {self.runner_up} is real: {lead}."
        return f"No clear winner: {self.name} leads {self.runner_up} by {lead}, which could be chance."


@dataclass(frozen=True)
class EvaluationReport:
    simulated: bool
    start: float
    retrain_days: float | None
    recipe: Recipe
    rankers: dict[str, RankerResult]
    paired: dict[str, dict[str, Estimate]]  # The first ranker's lead over each other one, by group.
    paper: list[PaperResult]
    trials: list[Trial]
    alerts: AlertQuality | None = None
    winner: Winner | None = None  # None with fewer than two rankers.

    @property
    def first(self) -> str:
        return next(iter(self.rankers))

    @property
    def groups(self) -> dict[str, Figures]:
        """Those that have any click."""
        groups = self.rankers[self.first].groups if self.rankers else {}
        return {name: figures for name, figures in groups.items() if figures.clicks}

    @property
    def summary(self) -> str:
        trained = f"retrained every {self.retrain_days:g} days" if self.retrain_days else "trained once"
        warning = (
            " The data is simulated: these figures say nothing of real readers." if self.simulated else ""
        )
        note = (
            "In brackets, 95% bootstrap intervals"
            if self.rankers
            else "There are no clicks to judge feeds by"
        )
        return f"{self.winner or ''} Tested from {rfc3339(self.start)}, {trained}. {note}.{warning}".lstrip()

    def as_json(self) -> bytes:
        """Only the paper's part holds times, so the rest repeats exactly."""
        rankers = {
            ranker: {group: _flat(figures) for group, figures in result.groups.items()}
            for ranker, result in self.rankers.items()
        }
        return msgspec.json.encode(
            {
                "test_from": rfc3339(self.start),
                "retrain_every_days": self.retrain_days,
                "simulated": self.simulated,
                "rankers": rankers,
                "paired_ndcg@10": {f"{self.first} - {other}": lead for other, lead in self.paired.items()},
                "alerts": self.alerts,
                "paper": self.paper,
                "search": self.trials,
                "settings": asdict(self.recipe),
            }
        )

    def tables(self) -> Iterator[ReportTable]:
        for group, size in self.groups.items():
            yield ReportTable(
                f"{group.capitalize()} users: {size.clicks:,} clicks by {size.users:,} users",
                ("ranker", *HEADINGS.values()),
                [
                    (name, *map(_cell, each.groups[group].estimates.values()))
                    for name, each in self.rankers.items()
                ],
            )
        if self.paired:
            yield ReportTable(
                f"The lead of {self.first} in nDCG@10, paired by click and resampled by user",
                ("over", *self.groups),
                [
                    (name, *(_cell(lead[group], "+") for group in self.groups))
                    for name, lead in self.paired.items()
                ],
            )
        if self.alerts:
            yield _alerts_table(self.alerts)
        if self.paper:
            yield paper_table(self.paper)
        if self.trials:
            best = best_of(self.trials)
            yield ReportTable(
                f"Search before the test date: chose p {best.p:g}, q {best.q:g}, trim {best.trim:g}",
                ("p", "q", "trim", "nDCG@10"),
                [(f"{each.p:g}", f"{each.q:g}", f"{each.trim:g}", _cell(each.ndcg)) for each in self.trials],
            )


def paper_table(results: Sequence[PaperResult]) -> ReportTable:
    return ReportTable(
        "The paper's protocol: top 3, by industry",
        ("trained on", "cold start", "method", "users", "RPI", "precision", "recall", "seconds"),
        list(map(_paper_row, sorted(results, key=lambda each: (each.trained_on, each.cold_start)))),
    )


def _alerts_table(quality: AlertQuality) -> ReportTable:
    groups = {"all": quality.overall}
    groups |= {f"level {name}": figures for name, figures in quality.by_level.items()}
    groups |= {f"event {name}": figures for name, figures in quality.by_event.items()}
    return ReportTable(
        f"Alerts to one holder of each stock, against {quality.big_sessions:,} big moves that had a story",
        ("alerts", "count", "precision", "recall", "F1", "minutes late"),
        [
            (
                name,
                f"{each.alerts:,}",
                f"{each.precision:.3f}",
                f"{each.recall:.3f}",
                f"{each.f1:.3f}",
                f"{each.minutes_late:g}",
            )
            for name, each in groups.items()
        ],
    )


def _flat(figures: Figures) -> dict[str, Any]:
    values = {name: round(each.value, 4) for name, each in figures.estimates.items()}
    intervals = {name: (round(each.low, 4), round(each.high, 4)) for name, each in figures.estimates.items()}
    return {"clicks": figures.clicks, "users": figures.users, **values, "intervals": intervals}


def _paper_row(each: PaperResult) -> Sequence[str]:
    figures = _cell(each.rpi), f"{each.precision:.3f}", f"{each.recall:.3f}"
    seconds = f"{each.seconds:.3g}" if each.seconds else ""
    return each.trained_on, each.cold_start, each.method, f"{each.users:,}", *figures, seconds


def _cell(estimate: Estimate, sign: str = "") -> str:
    return f"{estimate.value:{sign}.3f} ({estimate.low:{sign}.3f}, {estimate.high:{sign}.3f})"
