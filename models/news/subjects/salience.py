"""How much a story is about each entity that it names, from 0 to 1. At 0.5 and above it is a subject."""

import math
from collections.abc import Collection, Mapping

from msgspec import Struct

from models.graph.core import CoreGraph
from models.news.subjects import tickers
from models.news.subjects.features import PRIOR_WEIGHTS, Company, Features, company_features
from models.news.subjects.roles import RoleFinder
from models.news.subjects.story import StoryLayout

SUBJECT = 0.5
# What one mention of an industry or a concept is worth. Several add up as independent chances do.
TERM_IN_HEADLINE = 0.7
TERM_ELSEWHERE = 0.25
BESIDE_A_COMPANY = 0.6  # What it keeps in a story on a company.


class SubjectStatistics(Struct, frozen=True):
    """What training learned from the user's own news."""

    weights: dict[str, float] = {}  # By feature. One that is missing takes its prior.
    records: dict[str, float] = {}  # By source: the share of its tickers that are subjects.
    templates: list[int] = []  # Digests of boilerplate lines.


class Salience:
    def __init__(self, graph: CoreGraph, statistics: SubjectStatistics) -> None:
        self._stocks = {f"stock:{security.symbol}" for security in graph.master.securities}
        self._roles = RoleFinder(graph.master.securities)
        self._weights = PRIOR_WEIGHTS | statistics.weights
        self._records = statistics.records

    def of(self, story: StoryLayout, symbols: Collection[str], source: str) -> dict[str, float]:
        """Entity id to salience, most salient first. `symbols` are the provider's tickers."""
        provided = self.stocks(symbols)
        trusted = tickers.trust(self._records.get(source, tickers.UNKNOWN_RECORD), len(provided) or 1)
        saliences: dict[str, float] = {}
        for company, features in self.features(story, dict.fromkeys(provided, trusted)).items():
            score = sum(self._weights[name] * value for name, value in features.items())
            for stock in company:
                saliences[stock] = max(saliences.get(stock, 0.0), 1 / (1 + math.exp(-score)))
        has_subject = any(salience >= SUBJECT for salience in saliences.values())
        if unnamed := [stock for stock in provided if stock not in saliences]:
            saliences |= dict.fromkeys(
                unnamed, tickers.unnamed_salience(story, trusted, has_subject=has_subject)
            )
        for term in story.terms:
            weight = TERM_IN_HEADLINE if term.start < story.headline_end else TERM_ELSEWHERE
            for entity in term.entities:
                missed = 1 - saliences.get(entity, 0.0)
                saliences[entity] = 1 - missed * (1 - weight * (BESIDE_A_COMPANY if has_subject else 1))
        ranked = sorted(saliences.items(), key=lambda item: -item[1])
        return {entity: max(round(salience, 2), 0.01) for entity, salience in ranked}

    def stocks(self, symbols: Collection[str]) -> list[str]:
        """The ids of those that the master has."""
        return [stock for symbol in symbols if (stock := f"stock:{symbol}") in self._stocks]

    def features(self, story: StoryLayout, trusted: Mapping[str, float]) -> dict[Company, Features]:
        return company_features(story, self._roles.roles(story), trusted) if story.companies else {}
