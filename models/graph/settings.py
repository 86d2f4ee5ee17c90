"""Where the securities master is and how to read it: the [master] table."""

from dataclasses import dataclass, field

from models.events.settings import check_market_and_encoding

COLUMNS = ("symbol", "name", "company", "aliases", "industry", "concepts", "exchange", "isin", "cusip")


@dataclass(frozen=True)
class MasterSettings:
    securities: str | None = None  # The list of securities, for when `train` is given none.
    relations: str | None = None  # The same for the relations.
    prices: str | None = None  # The same for the daily closes.
    funds: str | None = None  # The same for the funds' holdings: a file, or a folder of them.
    # The rest settle what a list leaves open. The reader names the one it needs.
    encoding: str | None = None  # Of the text files that are not Unicode, such as "big5".
    sheet: str | None = None  # The workbook's sheet that holds the list.
    market: str | None = None  # Of codes that name none, such as 700: "CN", or a suffix such as "HK" or "T".
    # Our column's name to the file's heading. Several headings are joined by ";".
    columns: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in self.columns:
            if name not in COLUMNS:
                raise ValueError(f"columns has no {name!r}; the choices are {', '.join(COLUMNS)}")
        check_market_and_encoding(self.market, self.encoding)
