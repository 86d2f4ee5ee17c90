"""Learns each source's record, and the features' weights, with providers' tickers as weak labels."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from models.events.types import News
from models.news.subjects import tickers
from models.news.subjects.features import PRIOR_WEIGHTS, Features
from models.news.subjects.salience import SUBJECT, Salience
from models.news.subjects.story import StoryLayout

FEWEST_PAIRS = 100
STIFFNESS = 0.01  # How firmly the weights are held to their priors, against the mean loss of a pair.
NOISE = 0.1  # The share of pairs in which the provider is taken to be wrong.

Story = tuple[News, StoryLayout]


def learn_records(stories: Sequence[Story], salience: Salience) -> dict[str, float]:
    judged = []
    for news, layout in stories:
        subjects = {entity for entity, value in salience.of(layout, (), "").items() if value >= SUBJECT}
        # Where the text has no company for a subject, it cannot tell a right ticker from a wrong one.
        if any(not subjects.isdisjoint(link.entities) for link in layout.companies):
            judged += [(news.source, stock in subjects) for stock in salience.stocks(news.tickers)]
    return tickers.source_records(judged)


def fit_weights(stories: Sequence[Story], salience: Salience) -> dict[str, float]:
    """Where a provider tagged one of several companies named, that one should outscore each of the others.

    Only such choices are used. Providers tag what is merely mentioned too, so a tag alone proves no subject.
    """
    covered = {stock for news, _ in stories for stock in salience.stocks(news.tickers)}
    differences = []
    for news, layout in stories:
        if len(provided := salience.stocks(news.tickers)) == 1:
            features = salience.features(layout, {})
            chosen = [_vector(row) for company, row in features.items() if provided[0] in company]
            others = (
                row for c, row in features.items() if provided[0] not in c and not covered.isdisjoint(c)
            )
            differences += [np.subtract(vector, _vector(row)) for row in others for vector in chosen[:1]]
    if len(differences) < FEWEST_PAIRS:
        return {}
    pairs, prior = np.array(differences), np.array(list(PRIOR_WEIGHTS.values()))

    def loss(shift: np.ndarray) -> float:
        chances = NOISE / 2 + (1 - NOISE) * expit(pairs @ (prior + shift))
        return float(-np.log(chances).mean() + STIFFNESS * shift @ shift)

    fitted = prior + minimize(loss, np.zeros_like(prior)).x
    return dict(zip(PRIOR_WEIGHTS, fitted.round(2).tolist(), strict=True))


def _vector(features: Features) -> list[float]:
    return [float(features.get(name, 0.0)) for name in PRIOR_WEIGHTS]
