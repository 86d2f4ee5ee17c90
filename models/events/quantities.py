"""Numbers of shares and the ratios of splits, read exactly."""

import re
from decimal import Context, Decimal, InvalidOperation
from fractions import Fraction

from models.errors import InputError
from models.tables.numbers import number

MAX_QUANTITY = 1e15
DECIMALS = 18
MAX_RATIO_TERM = 4 * 10**9  # A ratio's numerator and denominator, so that scaling fits in 64-bit integers.
MAX_RATIO = 10**6
EXACT = Context(prec=60)  # The default context rounds to 28 digits.
_PLAIN = re.compile(r"[-+]?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?")
_SMALLEST = Decimal(10) ** -DECIMALS


def quantity_of(value: float | str, decimal_comma: bool = False) -> Decimal:
    """A float stands for the shortest decimal that gives it, which is what its producer wrote."""
    try:
        if isinstance(value, str) and (decimal_comma or not _PLAIN.fullmatch(value)):
            value = number(value, decimal_comma)
        quantity = Decimal(str(value))
    except (InvalidOperation, InputError):
        raise InputError("quantity: not a number") from None
    if not quantity.is_finite() or not -MAX_QUANTITY <= float(quantity) <= MAX_QUANTITY:
        raise InputError(f"quantity: not a number up to {MAX_QUANTITY:.0e}")
    return quantity.quantize(_SMALLEST, context=EXACT)


def decimal_text(quantity: Decimal) -> str:
    return f"{quantity.normalize(EXACT):f}"


def ratio_of(value: float | str) -> Fraction:
    """A number, or a fraction such as "1/3". A rounded one such as 0.333333 is taken for its fraction."""
    above, slash, below = str(value).partition("/")
    try:
        written = quantity_of(above).normalize(EXACT)
        ratio = Fraction(written) / (Fraction(quantity_of(below)) if slash else 1)
    except (InputError, ZeroDivisionError):
        raise InputError('ratio: not a number, nor a fraction such as "1/3"') from None
    if not Fraction(1, MAX_RATIO) <= ratio <= MAX_RATIO:
        raise InputError(f"ratio: must be between 1/{MAX_RATIO} and {MAX_RATIO}")
    decimals = -int(written.as_tuple().exponent)
    if not slash and decimals >= 6:
        # The more digits agree, the less likely it is chance: a merger's 0.412347 must stay as it is.
        near = ratio.limit_denominator(30 if decimals < 9 else 1000 if decimals < 15 else MAX_RATIO)
        if abs(near - ratio) < max(Fraction(1, 10**decimals), ratio / 10**15):
            ratio = near
    return ratio.limit_denominator(MAX_RATIO_TERM // (ratio + 1))
