"""Daily closes, kept as each symbol's returns and its last close."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from models.arrays import Floats, Indices

MOST_DAYS = 1000  # Trading days kept, counted back from the latest.
LONGEST_GAP = 3  # Rows that a return may span, for one market's holiday in a file of several markets.
# Closes need not be adjusted, so a move that looks like a split is taken for one.
_SPLITS = np.log([1 / 2, 2 / 3, 1 / 3, 2, 3])
_SPLIT_TOLERANCE = 0.04
_LARGEST_MOVE = np.log(3.5)


@dataclass(frozen=True, eq=False)
class Prices:
    days: NDArray[np.datetime64]  # (days,) datetime64[D], ascending: the dates as the file has them.
    symbols: list[str]
    # (days, symbols): the log return from the close before to that day's. NaN on the first day, on a day
    # with no close, after a long gap and at a split.
    returns: Floats
    last_closes: Floats  # (symbols,)

    @classmethod
    def from_closes(
        cls,
        days: NDArray[np.datetime64],
        symbols: list[str],
        closes: Floats,
        last_closes: Floats | None = None,
    ) -> "Prices":
        """`closes` is (days, symbols), with NaN where there is none."""
        rows = np.arange(len(days), dtype=np.int32)[:, None]
        latest = np.maximum.accumulate(np.where(np.isnan(closes), 0, rows), axis=0)
        filled = np.take_along_axis(closes, latest, axis=0)
        returns = np.full_like(closes, np.nan)
        returns[1:] = np.where(
            rows[1:] - latest[:-1] <= LONGEST_GAP, np.log(closes[1:] / filled[:-1]), np.nan
        )
        for split in _SPLITS:
            returns[np.abs(returns - split) < _SPLIT_TOLERANCE] = np.nan
        returns[np.abs(returns) > _LARGEST_MOVE] = np.nan
        return cls(days, symbols, returns, filled[-1] if last_closes is None else last_closes)

    @cached_property
    def index(self) -> dict[str, int]:
        """Symbol to column."""
        return {symbol: column for column, symbol in enumerate(self.symbols)}

    def columns_of(self, entities: list[str]) -> Indices:
        """The column of each entity id, or -1."""
        return np.array([self.index.get(each.removeprefix("stock:"), -1) for each in entities], np.int32)

    def before(self, moment: float) -> "Prices | None":
        """The returns of the days before that of `moment` in UTC, if there are any."""
        count = np.searchsorted(self.days, np.datetime64(int(moment // 86400), "D"))
        return replace(self, days=self.days[:count], returns=self.returns[:count]) if count else None

    def excess_returns(self) -> Floats:
        """The returns less each day's median, which stands for the market."""
        return less_daily_median(self.returns)

    def save(self, path: Path) -> None:
        symbols = np.frombuffer("\n".join(self.symbols).encode(), np.uint8)
        arrays = {
            "days": self.days.astype(np.int32),
            "returns": self.returns,
            "last_closes": self.last_closes,
        }
        save_file({**arrays, "symbols": symbols}, path)

    @classmethod
    def load(cls, path: Path) -> "Prices":
        stored = load_file(path)
        symbols = stored["symbols"].tobytes().decode().split("\n")
        return cls(stored["days"].astype("datetime64[D]"), symbols, stored["returns"], stored["last_closes"])


def less_daily_median(returns: Floats) -> Floats:
    """`returns` is (days, symbols)."""
    traded = ~np.isnan(returns).all(axis=1)
    excess = returns.copy()
    excess[traded] -= np.nanmedian(excess[traded], axis=1, keepdims=True)
    return excess
