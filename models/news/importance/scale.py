"""What the numbers mean, whether they come from built-in knowledge or from training."""

from math import exp, log

IMPORTANT = 0.5  # Worth an alert to a holder.
BREAKING = 0.8  # Worth an alert even to one who asked for few.


def logit(importance: float) -> float:
    bounded = min(max(importance, 0.001), 0.999)
    return log(bounded / (1 - bounded))


def logistic(odds: float) -> float:
    return 1 / (1 + exp(-min(max(odds, -30.0), 30.0)))


def shifted(importance: float, odds: float) -> float:
    """Moved by so much in log odds."""
    return logistic(logit(importance) + odds)
