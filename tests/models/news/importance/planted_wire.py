"""A wire on which one phrase that the rules do not know is what matters, and one that they know is not."""

from dataclasses import dataclass

import numpy as np

from models.events.types import News, Trade
from models.graph.prices import Prices

DAY = 86400.0
START = 20_000 * DAY
NAMES = {
    "AAPL": "Apple",
    "MSFT": "Microsoft",
    "NVDA": "Nvidia",
    "BA": "Boeing",
    "C": "Citigroup",
    "CRM": "Salesforce",
    "GM": "General Motors",
    "JPM": "JPMorgan",
    "NOW": "ServiceNow",
    "T": "AT&T",
}
MATTERS, OVERRATED = "rewires its quantum ledger", "to cut 500 jobs"
DULL = (OVERRATED, "repaints its lobby", "opens a canteen", "plants some trees", "updates its logo")


@dataclass
class PlantedWire:
    news: list[News]
    mattered: list[tuple[str, News]]  # With the symbol.
    days: int

    def prices(self, close=20 * 3600.0):
        returns = np.random.default_rng(1).normal(0, 0.01, (self.days + 2, len(NAMES)))
        for symbol, story in self.mattered:
            returns[int((story.published_at - START - close) // DAY) + 1, list(NAMES).index(symbol)] = 0.09
        days = np.datetime64(int(START // DAY), "D") + np.arange(len(returns))
        return Prices.from_closes(days, list(NAMES), np.exp(returns.cumsum(axis=0)).astype(np.float32))

    def trades(self, traders=12):
        usual = [
            Trade(f"regular {symbol}", symbol, "buy", START + day * DAY, f"{day}")
            for day in range(self.days + 1)
            for symbol in NAMES
        ]
        bursts = [
            Trade(f"u{n % traders}", symbol, "sell", story.published_at + 60 + n, f"{story.id} {n}")
            for symbol, story in self.mattered
            for n in range(12)
        ]
        return sorted(usual + bursts, key=lambda trade: trade.at)


def planted_wire(days=160, *, flags=False, matters=MATTERS, seed=0):
    rng, wire = np.random.default_rng(seed), PlantedWire([], [], days)
    for nth, moment in enumerate(np.sort(rng.uniform(START, START + days * DAY, 4 * days)).tolist()):
        symbol, phrase = rng.choice(list(NAMES)), rng.choice([MATTERS, *DULL])
        priority = "high" if flags and phrase == matters else "normal"
        wire.news.append(News(f"n{nth}", moment, f"{NAMES[symbol]} {phrase}", priority=priority))
        if phrase == matters:
            wire.mattered.append((str(symbol), wire.news[-1]))
    return wire
