"""An invented market of any size."""

import numpy as np

from models.graph.master import Master, Relation, Security

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_INDUSTRIES_IN_A_SECTOR = 8
_SCATTER = 104_729  # A prime that shares no factor with the count of names, so none repeats.


def simulated_master(stocks: int, seed: int = 0) -> Master:
    """60,000 stocks get about 240 industries and 2,000 concepts. Concepts and supply follow industries."""
    random = np.random.default_rng(seed)
    industries, concepts = max(2, round(stocks**0.5)), max(4, stocks // 30)
    industry = random.integers(industries, size=stocks)
    home_concept = (industry * concepts // industries)[:, None]
    themes = (home_concept + random.geometric(0.25, (stocks, 4)) - 1) % concepts
    theme_counts = random.integers(5, size=stocks)
    securities = [
        Security(
            symbol=f"SIM{number:05d}",
            name=_word(number),
            company=f"{_word(number)} Simulated Ltd",
            industry=(f"{_word(-1 - own // _INDUSTRIES_IN_A_SECTOR)} Sector", f"{_word(-1000 - own)} Goods"),
            concepts=tuple(f"{_word(-100_000 - theme)} Theme" for theme in sorted(set(row[:count]))),
        )
        for number, (own, row, count) in enumerate(
            zip(industry.tolist(), themes.tolist(), theme_counts.tolist(), strict=True)
        )
    ]
    # With the stocks in order of industry, a short step forward lands in the same one or the next.
    order = np.argsort(industry, kind="stable")
    suppliers = random.permutation(stocks)[: stocks // 2]
    customers = (suppliers + random.geometric(min(1, industries / stocks), len(suppliers))) % stocks
    relations = [
        Relation(f"stock:{securities[supplier].symbol}", "supplies", f"stock:{securities[customer].symbol}")
        for supplier, customer in zip(order[suppliers].tolist(), order[customers].tolist(), strict=True)
        if supplier != customer
    ]
    return Master(securities, relations)


def _word(number: int) -> str:
    """A different made-up word of four syllables for each number."""
    base = len(_SYLLABLES)
    code = (number + base**3) * _SCATTER
    return "".join(_SYLLABLES[code // base**place % base] for place in range(4)).capitalize()
