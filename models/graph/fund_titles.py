"""Which fund an issuer's file is about. Its table lists only the holdings."""

import re
from collections.abc import Sequence
from pathlib import Path

from models.errors import InputError
from models.events.symbols import canonical
from models.graph.names import tidy_name
from models.graph.securities import Security
from models.tables.reader import Row

_LABELLED_SYMBOL = re.compile(
    r"(?i:(?:fund |etf )?(?:ticker(?: symbol)?|symbol)|基金代码)[:： ]+([A-Z0-9.]{1,10})\b"
    r"|.*[(（]([A-Z]{2,5}|[0-9]{6})[)）]$"
)
_NAME_LABEL = re.compile(r"(?:fund name|fund|name|基金简称|基金名称) ?[:：] ?", re.IGNORECASE)
_FUND_NAME = re.compile(r"ETF|\b(?:Fund|Trust)\b(?! (?:Holdings|Ticker))|基金")
_CODE_IN_FILE_NAME = re.compile(r"(?<![A-Za-z])[A-Za-z]{2,5}(?![A-Za-z])|(?<![0-9])[15][0-9]{5}(?![0-9])")
# What else the name of a downloaded file may say.
_FILE_WORDS = """fund funds etf etfs daily full all data list file table sheet book new old copy final test my
    top index stock trust as of at us en uk spdr jan feb mar apr may jun jul aug sep oct nov dec"""


def fund_of_file(path: Path, titles: Sequence[Row], securities: Sequence[Security]) -> tuple[str, str]:
    """Its symbol and name, from the rows above the header, or else from the master or the file's name."""
    lines = [" ".join(row.cells).strip() for row in titles]
    labelled = [found for line in lines if (found := _LABELLED_SYMBOL.match(line))]
    names = [_NAME_LABEL.sub("", line) for line in lines if _NAME_LABEL.match(line)]
    names += [line for line in lines if _FUND_NAME.search(line) and not re.search("[:：]", line)]
    name = tidy_name(re.sub(r" ?[(（][A-Z0-9]+[)）]$|[®™]", "", names[0]))[:200] if names else ""
    in_file_name = {
        code.upper()
        for code in _CODE_IN_FILE_NAME.findall(path.stem)
        if code.lower() not in _FILE_WORDS.split()
    }
    for symbols in (
        {found[1] for found in labelled if found[1]},
        {each.symbol for each in securities if name and name in (each.name, each.company, *each.aliases)},
        in_file_name,
        {found[2] for found in labelled if found[2]},
    ):
        if len(symbols) == 1:
            return canonical(symbols.pop()), name
    raise InputError("it does not say which fund it is; add a fund column, or name the file as in IVV.csv")
