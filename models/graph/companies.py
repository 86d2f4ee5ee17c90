"""Which listings are one company's: its share classes, ADRs and A and H shares."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from models.graph.master import Master
from models.graph.names import is_chinese, is_fund_name
from models.graph.securities import Security

SAME_COMPANY = "same_company"
MOST_LISTINGS = 8  # A name that more listings share is a placeholder, or a sponsor's.

# What users call the relation between two listings of one company.
_SAME_RELATION = re.compile(
    r"same|\b(?:[ag]d[rs]s?|a ?/? ?h|[ah] shares?)\b|deposit[ao]ry|share class|listing"
    r"|(?:dual|cross|also) listed|同一|两地上市|[AH]股|存托",
    re.IGNORECASE,
)
_OTHER_SAMENESS = re.compile(r"same (?!company|issuer|as$|entity)|同一(?!家?公司|发行人)", re.IGNORECASE)
_LISTING_MARK = re.compile(
    r"[ ,(-]+(?:(?:class|cl|series) [a-z]\b|(?:un)?spon(?:sored)? |[ag]d[rs]s?\b|american deposit"
    r"|[abh][ -]shares?\b|ordinary shares|common stock).*"
    r"|-(?:s?w|s|r|wr|[abh])$|(?<=[\u3400-\u9fff])[abh]股?$",
    re.IGNORECASE,
)
_LEGAL_FORM = re.compile(
    r"(?:[ ,]+(?:inc|incorporated|corp|corporation|co|company|ltd|limited|plc|nv|sa|ag|se)\b)+$"
    r"|(?:股份)?有限公司$"
)


def listings_by_company(master: Master) -> list[tuple[str, ...]]:
    """The stock ids of each company that has several, in the master's order."""
    order = {f"stock:{security.symbol}": place for place, security in enumerate(master.securities)}
    groups: dict[str, frozenset[str]] = {}
    for pair in (*_stated_pairs(master), *_pairs_by_name(master)):
        if all(stock in order for stock in pair):
            merged = frozenset(pair).union(*(groups.get(stock, ()) for stock in pair))
            groups |= dict.fromkeys(merged, merged)
    return sorted(tuple(sorted(group, key=order.__getitem__)) for group in set(groups.values()))


def _stated_pairs(master: Master) -> Iterator[tuple[str, str]]:
    issuers = {f"company:{each.company or each.name}": f"stock:{each.symbol}" for each in master.securities}
    for edge in master.relations:
        words = edge.relation.replace("_", " ").replace("-", " ")
        if words == "issued by":
            if (other := issuers.setdefault(edge.target, edge.source)) != edge.source:
                yield edge.source, other
        elif _SAME_RELATION.search(words) and not _OTHER_SAMENESS.search(words):
            yield issuers.get(edge.source, edge.source), issuers.get(edge.target, edge.target)


def _pairs_by_name(master: Master) -> Iterator[tuple[str, str]]:
    funds = {fund.symbol for fund in master.funds}
    namesakes: dict[str, list[Security]] = defaultdict(list)
    for security in master.securities:
        if security.symbol not in funds and not is_fund_name(security.name):
            for key in {_key(name) for name in (security.name, security.company, *security.aliases)} - {""}:
                namesakes[key].append(security)
    for key, group in namesakes.items():
        for a, b in combinations(group if len(group) <= MOST_LISTINGS else (), 2):
            if _are_one_company(a, b, key):
                yield f"stock:{a.symbol}", f"stock:{b.symbol}"


def _are_one_company(a: Security, b: Security, shared_key: str) -> bool:
    if a.company and a.company == b.company:
        return True
    legal = _key(a.company or a.name), _key(b.company or b.name)
    if _market(a) != _market(b):
        # Merck & Co. and Merck KGaA are both Merck. Full names settle it where they can be compared.
        if a.company and b.company and is_chinese(a.company) == is_chinese(b.company):
            return legal[0] == legal[1]
        return any(shared_key in (_key(each.name), _key(each.company)) for each in (a, b))
    # On one exchange, namesakes are often strangers. Share classes are marked, or have like symbols.
    is_marked = any(_LISTING_MARK.search(each.name) for each in (a, b))
    stem = max(1, len(a.symbol) - 1, len(b.symbol) - 1)
    is_alike = not a.symbol[0].isdigit() and a.symbol[:stem] == b.symbol[:stem]
    return legal[0] == legal[1] and (
        is_marked or is_alike or a.symbol.split(".")[0] == b.symbol.split(".")[0]
    )


def _market(security: Security) -> str:
    suffix = security.symbol.partition(".")[2]
    return "CN" if suffix in ("SH", "SZ", "BJ") else "" if suffix in ("A", "B", "C") else suffix


def _key(name: str) -> str:
    bare = _LEGAL_FORM.sub("", _LISTING_MARK.sub("", name).casefold().replace(".", "").removeprefix("the "))
    return re.sub(r"\W", "", bare)
