"""Which variant a user gets. It follows from their id alone, so workers agree without sharing any state."""

from bisect import bisect
from collections.abc import Mapping
from itertools import accumulate

from xxhash import xxh3_128_intdigest

from models.events.keys import key_of
from models.experiments.settings import ExperimentSettings, VariantSettings
from models.ranking.settings import FeedSettings

_DRAWS = 2**64


def variant_name(experiment: str, variant: str) -> str:
    """As a feed carries it."""
    return f"{experiment}/{variant}"


class Experiments:
    """A user is in at most one: each experiment takes its shares of those whom the earlier ones left."""

    def __init__(self, settings: ExperimentSettings) -> None:
        self.variants: dict[str, VariantSettings] = {}
        self._draws: list[tuple[int, list[float], list[str]]] = []
        for experiment, variants in settings.items():
            named = {variant_name(experiment, name): variants[name] for name in sorted(variants)}
            self.variants |= named
            ends = list(accumulate(variant.share for variant in named.values()))
            self._draws.append((key_of(experiment), ends, list(named)))

    def variant_of(self, user_id: str) -> str | None:
        """One draw enrols and another picks the variant, so raising all shares alike moves nobody."""
        for salt, ends, names in self._draws if user_id else ():
            enrolling, picking = divmod(xxh3_128_intdigest(user_id.encode(), salt), _DRAWS)
            if enrolling / _DRAWS < ends[-1]:
                return names[bisect(ends, picking / _DRAWS * ends[-1], hi=len(ends) - 1)]
        return None

    def split(self, profiles: Mapping[str, bytes]) -> dict[str | None, Mapping[str, bytes]]:
        """The users of each variant."""
        if not self._draws:
            return {None: profiles} if profiles else {}
        groups: dict[str | None, dict[str, bytes]] = {}
        for user_id, profile in profiles.items():
            groups.setdefault(self.variant_of(user_id), {})[user_id] = profile
        return {**groups}

    def largest_feed(self, base: FeedSettings) -> int:
        return max([base.size, *(variant.size or 0 for variant in self.variants.values())])


NO_EXPERIMENTS = Experiments({})
