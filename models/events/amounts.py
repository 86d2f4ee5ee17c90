"""How much a trade moved, and how much an account holds."""

from collections.abc import Callable
from decimal import Decimal
from functools import reduce
from math import copysign, fsum

from models.errors import InputError
from models.events.fields import money_of
from models.events.quantities import EXACT, MAX_QUANTITY, decimal_text, quantity_of
from models.events.records import PositionRecord
from models.events.types import Holding


def traded_quantity(value: float | str | None, side: str, decimal_comma: bool) -> tuple[float | None, str]:
    """The quantity, and its digits if a float cannot hold them all."""
    if isinstance(value, float) and 0 <= value <= MAX_QUANTITY:
        return value, ""
    if value is None or value == "":
        return None, ""
    signed = quantity_of(value, decimal_comma)
    if signed < 0 and side not in ("sell", "short"):  # Some ledgers sign their sales.
        raise InputError("quantity: only a sale's may be negative")
    quantity = signed.copy_abs()
    return float(quantity), "" if quantity_of(float(quantity)) == quantity else decimal_text(quantity)


def holdings_of(
    positions: list[PositionRecord], symbol_of: Callable[[PositionRecord], str], decimal_comma: bool
) -> tuple[Holding, ...]:
    """Lines of one symbol, such as tax lots, add up."""
    lines: dict[str, list[tuple[Decimal, float | None]]] = {}
    for number, position in enumerate(positions):
        try:
            line = quantity_of(position.quantity, decimal_comma), money_of(position.value, decimal_comma)
            lines.setdefault(symbol_of(position), []).append(line)
        except InputError as error:
            raise InputError(f"positions[{number}].{error}") from None
    holdings = []
    for symbol, lots in sorted(lines.items()):
        total = reduce(EXACT.add, (quantity for quantity, _ in lots))
        if abs(total) > MAX_QUANTITY:
            raise InputError(f"positions: the quantities of one symbol add up to over {MAX_QUANTITY:.0e}")
        values = [copysign(value, quantity) for quantity, value in lots if value]
        if total:
            value = abs(fsum(values)) if len(values) == len(lots) else None
            holdings.append(Holding(symbol, decimal_text(total), value))
    return tuple(holdings)
