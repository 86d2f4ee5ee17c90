"""A sample market of real listings, and a simulator of its news and users.

The listings are model-written from general knowledge and are no reference data. The fund and every story,
user, trade and click are invented, and say so.
"""

from pathlib import Path

from tickerfeed.sample.market import simulated_master
from tickerfeed.sample.simulator import favourite_industries, simulate
from tickerfeed.sample.stories import market_stories
from tickerfeed.sample.writing import record_of, write_folder

__all__ = [
    "FUNDS",
    "RELATIONS",
    "SECURITIES",
    "favourite_industries",
    "market_stories",
    "record_of",
    "simulate",
    "simulated_master",
    "write_folder",
]

SECURITIES = Path(__file__).with_name("securities.csv")
RELATIONS = Path(__file__).with_name("relations.csv")
FUNDS = Path(__file__).with_name("funds.csv")
