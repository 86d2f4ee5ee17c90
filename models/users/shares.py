"""Exact numbers of shares in kernels: a whole part, and a fraction in units of 1e-18.

The fraction is never negative, so -0.25 is (-1, 0.75e18), and pairs compare as their values do.
"""

from models.arrays import leaf

Shares = tuple[int, int]

ONE = 10**18
LIMB = 10**9
LARGEST = 4 * 10**18  # Sums stop here, far above any real position, and so never overflow.
ZERO = (0, 0)


@leaf
def add(a: Shares, b: Shares) -> Shares:
    whole, fraction = a[0] + b[0], a[1] + b[1]
    if fraction >= ONE:
        whole, fraction = whole + 1, fraction - ONE
    return max(-LARGEST, min(whole, LARGEST)), fraction


@leaf
def negate(a: Shares) -> Shares:
    return (-a[0] - 1, ONE - a[1]) if a[1] else (-a[0], 0)


@leaf
def subtract(a: Shares, b: Shares) -> Shares:
    return add(a, negate(b))


@leaf
def sign(a: Shares) -> int:
    return -1 if a[0] < 0 else 1 if a[0] or a[1] else 0


@leaf
def magnitude(a: Shares) -> Shares:
    return negate(a) if a[0] < 0 else a


@leaf
def smaller(a: Shares, b: Shares) -> Shares:
    return a if a < b else b


@leaf
def larger(a: Shares, b: Shares) -> Shares:
    return b if a < b else a


@leaf
def as_float(a: Shares) -> float:
    whole, fraction = magnitude(a)
    return sign(a) * (whole + fraction / ONE)


@leaf
def scale(a: Shares, numerator: int, denominator: int) -> Shares:
    """Long multiplication and division in base 1e9. Both terms are at most 4e9."""
    whole, fraction = magnitude(a)
    if whole * (numerator / denominator) >= LARGEST:
        return sign(a) * LARGEST, 0
    # The product's digits, from the least significant.
    carry, fifth = divmod(fraction % LIMB * numerator, LIMB)
    carry, fourth = divmod(fraction // LIMB * numerator + carry, LIMB)
    carry, third = divmod(whole % LIMB * numerator + carry, LIMB)
    carry, second = divmod(whole // LIMB % LIMB * numerator + carry, LIMB)
    whole, rest = divmod(whole // ONE * numerator + carry, denominator)
    for digit in (second, third):
        quotient, rest = divmod(rest * LIMB + digit, denominator)
        whole = whole * LIMB + quotient
    high, rest = divmod(rest * LIMB + fourth, denominator)
    low = (rest * LIMB + fifth) // denominator
    # So that a split by 1/3 and then by 3 gives back what there was.
    if low >= LIMB - 1000:
        low = LIMB
    scaled = add((whole, 0), (0, high * LIMB + low))
    return negate(scaled) if a[0] < 0 else scaled
