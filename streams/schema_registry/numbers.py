"""Binary formats' numbers as JSON values that mean the same."""

from decimal import Decimal

import numpy as np


def exact_number(decimal: Decimal) -> int | float | str:
    """Text only if a float would lose digits, since text is read by `[events] decimal_mark`."""
    if decimal == int(decimal):
        return int(decimal)
    return float(decimal) if Decimal(repr(float(decimal))) == decimal else f"{decimal:f}"


def widened(single: float) -> float:
    """A 32-bit 0.1 is 0.1, and not 0.10000000149."""
    return float(str(np.float32(single)))
