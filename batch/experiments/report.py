"""Click-through and lift by variant, and the result of each interleaving."""

import math
from collections.abc import Mapping

import numpy as np
import polars as pl
from msgspec import Struct

from batch.archive.archive import Archive
from batch.audit.archive import AuditArchive
from batch.experiments.outcomes import UserOutcomes, exposures, outcomes
from models.errors import InputError
from models.experiments.settings import ExperimentSettings, VariantSettings
from models.experiments.statistics import RateEstimate, chance_of_split, lift_of, rate_of, share_of

BASELINE = "control"
UNLIKELY_SPLIT = 0.001


class TeamCredit(Struct):
    clicks_a: int
    clicks_b: int
    share_b: RateEstimate | None  # Over a half, users prefer the second ranker.


class VariantReport(Struct):
    variant: str
    users: int
    impressions: int
    clicks: int
    click_through: RateEstimate | None
    lift: RateEstimate | None
    clicks_per_user: RateEstimate | None  # On any story, shown by the feed or not.
    clicks_per_user_lift: RateEstimate | None
    interleaving: TeamCredit | None


class ExperimentReport(Struct):
    experiment: str
    baseline: str
    impressions_from: str  # "app", or "feeds" if it reported none.
    variants: list[VariantReport]
    warnings: list[str]


def report_experiments(
    trail: AuditArchive, archive: Archive, running: ExperimentSettings, name: str | None = None
) -> list[ExperimentReport]:
    """Of the experiments in the settings and those that the trail remembers, or of the one named."""
    exposed = exposures(trail, name)
    names = [
        each
        for each in dict.fromkeys([*running, *exposed["experiment"].unique().sort()])
        if name in (None, each)
    ]
    if name is not None and not names:
        raise InputError(f"there is no experiment {name!r} in the settings or in the audit trail")
    reports = []
    for each in names:
        own = exposed.filter(experiment=each)
        end = math.inf if each in running else own.select(pl.col("last").max()).item()
        reports.append(_report(each, running.get(each, {}), outcomes(trail, archive, each, own, end)))
    return reports


def _report(name: str, settings: Mapping[str, VariantSettings], found: UserOutcomes) -> ExperimentReport:
    names = list(dict.fromkeys([*settings, *found.users["variant"].unique().sort()]))
    names.sort(key=lambda variant: variant != BASELINE)
    groups = {variant: found.users.filter(variant=variant) for variant in names}
    through = [rate_of(own["clicks"].to_numpy(), own["impressions"].to_numpy()) for own in groups.values()]
    per_user = [rate_of(own["all_clicks"].to_numpy(), np.ones(len(own))) for own in groups.values()]
    variants = [
        VariantReport(
            variant,
            len(own),
            int(own["impressions"].sum()),
            int(own["clicks"].sum()),
            rate.estimate() if (rate := through[i]) else None,
            lift_of(rate, through[0], len(names) - 1) if i else None,
            mean.estimate() if (mean := per_user[i]) else None,
            lift_of(mean, per_user[0], len(names) - 1) if i else None,
            _credit(own),
        )
        for i, (variant, own) in enumerate(groups.items())
    ]
    source = "app" if found.reported else "feeds"
    return ExperimentReport(name, "".join(names[:1]), source, variants, _warnings(settings, variants, found))


def _credit(users: pl.DataFrame) -> TeamCredit | None:
    a, b = users["a"].to_numpy(), users["b"].to_numpy()
    return TeamCredit(int(a.sum()), int(b.sum()), share_of(b, a + b)) if (a + b).any() else None


def _warnings(
    settings: Mapping[str, VariantSettings], variants: list[VariantReport], found: UserOutcomes
) -> list[str]:
    warnings, users = [], {each.variant: each.users for each in variants}
    counts, shares = [users[name] for name in settings], [each.share for each in settings.values()]
    if chance_of_split(counts, shares) < UNLIKELY_SPLIT:
        warnings.append(
            f"the split is off: {', '.join(settings)} have {':'.join(map(str, counts))} users for shares of "
            f"{':'.join(map(str, shares))}, so the lifts cannot be trusted; were the shares changed?"
        )
    if found.crossed:
        warnings.append(
            f"{found.crossed:,} user(s) had several variants, and are left out; were the shares changed?"
        )
    if found.reported and (
        silent := [each.variant for each in variants if each.users and not each.impressions]
    ):
        warnings.append(f"the app has reported no impressions for {', '.join(silent)}")
    return warnings
